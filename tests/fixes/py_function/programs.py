"""Programs whose `step` needs a bridge. `DATA` is sliced into its arguments, and `FOLDER` holds files."""

IMAGES = "DATA = (np.arange(2 * 8 * 8 * 3).reshape(2, 8, 8, 3) * 7 % 251).astype(np.uint8)"
SIGNALS = "DATA = np.sin(np.arange(2 * 40, dtype=np.float32)).reshape(2, 40)"
TEXTS = 'DATA = ["Café au lait", "green tea"]'
PICTURES = 'DATA = [f"{FOLDER}/0.png", f"{FOLDER}/1.png"]'

# name: (imports, data, code, whether the fix is safe)
PROGRAMS = {
    "edges": ("import cv2", IMAGES, """
        def step(image):
            gray = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
            edges = cv2.Canny(gray, 50, 150)  # thresholds from the paper
            return tf.cast(edges[..., None], tf.float32) / 255
        """, True),
    "clahe": ("import cv2", "DATA = (np.arange(128).reshape(2, 8, 8) % 90).astype(np.uint8)", """
        def step(image):
            clahe = cv2.createCLAHE(clipLimit=2.0, tileGridSize=(2, 2))
            image = clahe.apply(image)
            return tf.image.resize(tf.expand_dims(image, -1), (4, 4))
        """, True),
    "pair_of_results": ("import cv2", "DATA = (np.arange(128).reshape(2, 8, 8) % 90).astype(np.uint8)", """
        def step(image):
            level, binary = cv2.threshold(image, 0, 255, cv2.THRESH_OTSU)
            return binary, level
        """, True),
    "op_in_between": ("import cv2", f"{PICTURES}\nDATA = (DATA, [0, 2])", """
        def step(path, label):
            image = cv2.imread(path, cv2.IMREAD_GRAYSCALE)
            label = tf.one_hot(label, 3)
            image = cv2.medianBlur(image, 3)
            return image, label
        """, True),
    "fetched_path": ("import cv2", PICTURES, """
        def step(path):
            image = cv2.imread(path.numpy().decode("utf-8"))
            image = cv2.bilateralFilter(image, 3, 20, 20)
            return tf.image.resize(image, (4, 4))
        """, True),
    "pillow_file": ("from PIL import Image", PICTURES, """
        def step(path):
            with Image.open(path) as picture:
                small = picture.convert("L").resize((4, 6))
            return np.asarray(small, dtype=np.float32) / 255.0
        """, True),
    "pillow_enhance": ("from PIL import Image, ImageEnhance", IMAGES, """
        def step(image):
            picture = Image.fromarray(image.numpy())
            picture = ImageEnhance.Sharpness(picture).enhance(2.0)
            return tf.cast(np.array(picture), tf.float32)
        """, True),
    "pillow_bytes": ("import io\nfrom PIL import Image",
        f'{PICTURES}\nDATA = [open(p, "rb").read() for p in DATA]', """
        def step(contents):
            picture = Image.open(io.BytesIO(contents)).convert("RGB")
            return np.array(picture)
        """, True),
    "saved_array": ("", 'DATA = [f"{FOLDER}/0.npy", f"{FOLDER}/1.npy"]', """
        def step(path):
            features = np.load(path)
            return features / features.max()
        """, False),
    "archive": ("", 'DATA = [f"{FOLDER}/0.npz", f"{FOLDER}/1.npz"]', """
        def step(path):
            archive = np.load(path)
            return archive["x"].astype(np.float32), archive["y"].astype("int64")
        """, True),
    "json_record": ("import json",
        """DATA = ['{"score": 0.5, "tags": [1, 2]}', '{"score": 2, "tags": [3]}']""", """
        def step(line):
            record = json.loads(line)
            score = float(record["score"])
            return {"score": score, "tags": tf.constant(record["tags"], dtype=tf.int32)}
        """, True),
    "date": ("from datetime import datetime", 'DATA = ["2024-02-29", "2021-12-05"]', """
        def step(text):
            day = datetime.strptime(text, "%Y-%m-%d")
            return tf.one_hot(day.weekday(), 7), day.month
        """, True),
    "digest": ("import hashlib", TEXTS, """
        def step(text):
            digest = hashlib.md5(text.numpy()).hexdigest()
            return int(digest, 16) % 1000
        """, True),
    "normalised_text": ("import unicodedata", TEXTS, """
        def step(text):
            return tf.strings.length(unicodedata.normalize("NFD", text))
        """, True),
    "own_tokenizer": ("", f'{TEXTS}\nVOCABULARY = {{"tea": 1, "au": 2}}', """
        def tokenize(text):
            ids = []
            for word in text.casefold().split():
                ids.append(VOCABULARY.get(word, 0))
            return ids

        def step(text):
            return tf.reduce_sum(tokenize(text.numpy().decode()))
        """, True),
    "filter_of_signal": ("from scipy import signal", f"{SIGNALS}\nB, A = signal.butter(2, 0.3)", """
        def step(wave):
            smooth = signal.filtfilt(B, A, wave)
            return wave - smooth
        """, True),
    "median_filter": ("from scipy import ndimage", SIGNALS, """
        def step(wave, size=3):
            return ndimage.median_filter(wave * 2, size=size)
        """, True),
    "entry_of_dictionary": ("from scipy import ndimage",
        'DATA = {"mask": np.eye(4)[None].repeat(2, 0) > 0, "id": [1, 2]}', """
        def step(example):
            example["distance"] = ndimage.distance_transform_edt(example["mask"])
            return example
        """, True),
    "components": ("from scipy import ndimage", "DATA = (np.arange(32).reshape(2, 4, 4) % 3 == 0)", """
        def step(mask):
            labels, count = ndimage.label(mask)
            if count > 2:
                labels = labels * 0
            return labels
        """, True),
    "loop_variable": ("from scipy import ndimage", SIGNALS, """
        def step(wave):
            scales = []
            for size in (3, 5):
                scales.append(tf.abs(ndimage.maximum_filter(wave, size)))
            return tf.stack(scales)
        """, True),
    "in_a_branch": ("from skimage import exposure",
        "DATA = (np.arange(32, dtype='float32').reshape(2, 4, 4) / 32, [1, 0])", """
        def step(image, is_dark):
            if is_dark == 1:
                image = exposure.adjust_gamma(image, 0.5)
            return image
        """, True),
    "changed_in_place": ("import cv2", IMAGES, """
        def step(image):
            canvas = image.numpy()
            cv2.circle(canvas, (4, 4), 2, (255, 0, 0), -1)
            return canvas
        """, True),
    "several_returns": ("import re", TEXTS, """
        def step(text):
            match = re.search(r"(?<=n )\\w+", text)
            if match is None:
                return "none"
            return match.group(0)
        """, True),
    "method": ("from sklearn.decomposition import PCA",
        "DATA = np.cos(np.arange(24, dtype='float32')).reshape(2, 4, 3)", """
        class Projector:
            def __init__(self, rows):
                self.pca = PCA(2).fit(rows)

            def __call__(self, batch):
                projected = self.pca.transform(batch)
                return tf.nn.relu(projected)

        step = Projector(DATA[0])
        """, True),
    "through_a_helper": ("from scipy import stats", SIGNALS, """
        def ranks(values):
            return stats.rankdata(values) / len(values)

        def step(wave):
            return tf.cast(ranks(wave), tf.float32) + 1
        """, True),
    "condition": ("import os", 'DATA = [f"{FOLDER}/0.png", "missing.png"]', """
        def step(path):
            if os.path.getsize(path) > 0 if os.path.exists(path) else False:
                return 1
            return 0
        """, True),
    "table_of_numbers": ("import pandas as pd", 'DATA = [f"{FOLDER}/0.csv", f"{FOLDER}/1.csv"]', """
        def step(path):
            frame = pd.read_csv(path)
            frame = frame.dropna()
            features = frame[["a"]].values.astype("float32")
            target = frame["b"].to_numpy(np.int32)
            return features, target
        """, True),
    "multi_line_string": ("import json", """DATA = ['{"a": 1}', '{"a": 22}']""", '''
        def step(line):
            record = json.loads(line)
            # The layout is fixed.
            report = """a
        is {}""".format(
                record["a"]  # the only field
            )
            size = len(report)
            return tf.cast(size, tf.float32)
        ''', True),
    "assignment_problem": ("from scipy.optimize import linear_sum_assignment",
        "DATA = np.cos(np.arange(18.0)).reshape(2, 3, 3)", """
        def step(cost):
            rows, columns = linear_sum_assignment(cost.numpy())
            return tf.gather_nd(cost, tf.stack([rows, columns], axis=1))
        """, True),
    "polynomial": ("", SIGNALS, """
        def step(wave):
            time = np.arange(40)
            slope, offset = np.polyfit(time, wave, 1)
            return wave - tf.cast(slope * time + offset, tf.float32)
        """, True),
    "wave_file": ("from scipy.io import wavfile", 'DATA = [f"{FOLDER}/0.wav", f"{FOLDER}/1.wav"]', """
        def step(path):
            rate, samples = wavfile.read(path)
            return tf.cast(samples, tf.float32) / 32768.0
        """, True),
    "pickled": ("import pickle", 'DATA = [f"{FOLDER}/0.pkl", f"{FOLDER}/1.pkl"]', """
        def step(path):
            with open(path, "rb") as file:
                sample = pickle.load(file)
            points = np.array(sample["points"], dtype=np.float32)
            points -= points.mean(axis=0)
            return points, int(sample["label"])
        """, True),
    "path_object": ("from pathlib import Path", f'{PICTURES}\nCLASSES = ["1", "0"]', """
        def step(path):
            label = CLASSES.index(Path(path).stem)
            return tf.io.decode_png(tf.io.read_file(path)), label
        """, True),
    "label_encoder": ("from sklearn.preprocessing import LabelEncoder",
        f"{TEXTS}\nENCODER = LabelEncoder().fit(DATA)", """
        def step(name):
            label = ENCODER.transform([name])[0]
            return tf.one_hot(label, 2)
        """, True),
    "features": ("from skimage.feature import hog", IMAGES, """
        def step(image):
            image = tf.image.rgb_to_grayscale(image)[..., 0]
            features = hog(image, pixels_per_cell=(4, 4), cells_per_block=(1, 1))
            return features.astype("float32")
        """, True),
    "rank_for_a_later_op": ("from scipy import ndimage", IMAGES, """
        def step(image):
            turned = ndimage.rotate(image, 30, order=2)
            return tf.image.resize(turned, (5, 5))
        """, True),
    "two_bridges": ("import cv2", f"{IMAGES}\nDATA = (DATA, DATA[..., 0])", """
        def step(image, mask):
            kernel = np.ones((3, 3), np.uint8)
            image = cv2.medianBlur(image, 3)
            mask = cv2.dilate(mask, kernel)
            return image, mask
        """, True),
    "lone_channel": ("import cv2", f"{IMAGES}[..., :1]", """
        def step(image):
            return cv2.medianBlur(image, 3)
        """, True),
    "hull": ("from scipy.spatial import ConvexHull",
        "DATA = np.cos(np.arange(24.0) ** 2).reshape(2, 6, 2)", """
        def step(points):
            hull = ConvexHull(points.numpy())
            return tf.constant(hull.volume, tf.float32)
        """, True),
    "text_file": ("", 'DATA = [f"{FOLDER}/0.csv", f"{FOLDER}/1.csv"]', """
        def step(path):
            lengths = []
            with open(path) as lines:
                for line in lines:
                    lengths.append(len(line))
            return tf.reduce_max(lengths)
        """, True),
    "encoded": ("import base64", 'DATA = ["dGVh", "bWlsaw=="]', """
        def step(text):
            raw = base64.b64decode(text)
            return np.frombuffer(raw, dtype=np.uint8)
        """, True),
    "negated_input": ("from scipy import ndimage", SIGNALS, """
        def step(wave):
            return ndimage.median_filter(-wave, 3)
        """, True),
    "spectrum": ("from scipy import signal", SIGNALS, """
        def step(wave):
            _, power = signal.welch(wave, nperseg=8)
            power = np.log(power + 1e-6)
            return tf.expand_dims(power, -1)
        """, True),
    "scalar_first_in_a_broadcast": ("import cv2", f"{IMAGES}.astype('float32')", """
        def step(image):
            out = np.maximum(0, cv2.bilateralFilter(image, 3, 20, 20))
            return cv2.bilateralFilter(out, 3, 20, 20)
        """, True),
    "subject_by_keyword": ("import cv2", IMAGES, """
        def step(image):
            return cv2.resize(dsize=(4, 6), interpolation=cv2.INTER_LANCZOS4, src=image)
        """, True),
    "depth_of_a_derivative": ("import cv2", IMAGES, """
        def step(image):
            return cv2.Sobel(image, cv2.CV_64F, 1, 0)
        """, True),
    "shrunk_in_place": ("from PIL import Image", IMAGES, """
        def step(image):
            picture = Image.fromarray(image.numpy())
            picture.thumbnail((4, 4))
            return np.array(picture)
        """, True),
    "added_in_place": ("from scipy import signal", SIGNALS, """
        def step(wave):
            smooth = signal.medfilt(wave.numpy())
            smooth += signal.wiener(smooth)
            return signal.medfilt(smooth) + tf.constant(1.0)
        """, True),
    "channel_by_channel": ("import cv2", IMAGES, """
        def step(image):
            red, green, blue = cv2.split(image)
            return cv2.merge((cv2.equalizeHist(red), green, blue))
        """, True),
    "option_that_needs_a_value": ("", f"{IMAGES}.astype('float32')\nDATA = (DATA, [2, 4])", """
        def step(image, size):
            return tf.nn.depth_to_space(tf.tile(image[None], [1, 1, 1, 16]), size) + 1
        """, False),
}  # fmt: skip
