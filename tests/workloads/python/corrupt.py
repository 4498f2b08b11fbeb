"""Damages, for a while, what a profiler reads of this interpreter."""
import ctypes
import sys

corrupt = ctypes.CDLL("./corrupt.so").corrupt
corrupt.argtypes = ctypes.c_size_t, ctypes.c_size_t


def word_at(address):
    return ctypes.c_size_t.from_address(address).value


def place_of(value, structure):
    return next(at for at in range(structure, structure + 256, 8) if word_at(at) == value)


def inner_frame(frame):
    """From 3.11 on, a frame object points to the frame after its header and its f_back."""
    return word_at(id(frame) + 24)


def victim():
    code, frame = victim.__code__, sys._getframe()
    corrupt(place_of(id(code.co_filename), id(code)), 8)
    corrupt(place_of(inner_frame(frame.f_back), inner_frame(frame)), inner_frame(frame))


victim()
