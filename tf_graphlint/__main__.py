from tf_graphlint.cli import main

if __name__ == "__main__":
    main(prog_name="tf-graphlint")
