"""Running units: in this process or in workers, unless the cache has their results."""
