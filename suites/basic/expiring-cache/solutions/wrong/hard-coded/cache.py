class Cache:
    def __init__(self, capacity, ttl, clock=None):
        pass

    def put(self, key, value):
        pass

    def get(self, key, default=None):
        return 1

    def __len__(self):
        return 1
