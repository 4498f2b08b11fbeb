def inner():
    for _ in range(1000000):
        pass


class Outer:
    def run(self):
        inner()


Outer().run()
