"""Passes the VBA interpreter's values to a COM object as VBA would.

pywin32 cannot do it: it has no way to send an error value, or an argument that was left out.
"""

import ctypes
import itertools
from ctypes import POINTER, byref, c_int, c_uint, c_ushort, c_void_p, c_wchar_p

from pyopenvba.interpreter._values import EMPTY, MISSING, VBAArray, VBAErrorValue, error

VT_EMPTY, VT_R8, VT_BSTR, VT_ERROR, VT_BOOL, VT_VARIANT, VT_ARRAY = 0, 5, 8, 10, 11, 12, 0x2000
CELL_ERROR, PARAMETER_NOT_FOUND = 0x800A0000, 0x80020004
GET_IDS_OF_NAMES, INVOKE = 5, 6  # Places in IDispatch's table of methods.
IID_NULL = (ctypes.c_byte * 16)()

oleaut = ctypes.WinDLL("oleaut32")
oleaut.SafeArrayCreate.restype = oleaut.SysAllocString.restype = c_void_p


class Payload(ctypes.Union):
    _fields_ = (
        ("number", ctypes.c_double),
        ("flag", ctypes.c_short),
        ("code", c_uint),
        ("pointer", c_void_p),
        ("record", c_void_p * 2),
    )


class Variant(ctypes.Structure):
    _fields_ = (("kind", c_ushort), ("reserved", c_ushort * 3), ("payload", Payload))


class Parameters(ctypes.Structure):
    _fields_ = (("values", POINTER(Variant)), ("names", c_void_p), ("counts", c_uint * 2))


class Failure(ctypes.Structure):
    _fields_ = (("code", c_uint), ("source", c_wchar_p), ("text", c_wchar_p), ("rest", c_int * 10))


def variant(kind, **payload):
    return Variant(kind=kind, payload=Payload(**payload))


def integers(values):
    return (c_int * len(values))(*values)


def subscripts(bounds):
    return itertools.product(*(range(low, high + 1) for low, high in bounds))


def to_com(value):
    if value is EMPTY:
        return variant(VT_EMPTY)
    if value is MISSING:
        return variant(VT_ERROR, code=PARAMETER_NOT_FOUND)
    if isinstance(value, VBAErrorValue):
        return variant(VT_ERROR, code=CELL_ERROR + value.number)
    if isinstance(value, bool):
        return variant(VT_BOOL, flag=-value)
    if isinstance(value, str):
        return variant(VT_BSTR, pointer=oleaut.SysAllocString(value))
    if isinstance(value, VBAArray):
        return variant(VT_ARRAY | VT_VARIANT, pointer=array_to_com(value))
    return variant(VT_R8, number=value)


def array_to_com(values):
    extents = [each for low, high in values.bounds for each in (high - low + 1, low)]
    array = c_void_p(oleaut.SafeArrayCreate(VT_VARIANT, values.dimensions, integers(extents)))
    for place in subscripts(values.bounds):
        oleaut.SafeArrayPutElement(array, integers(place), byref(to_com(values.get(list(place)))))
    return array


def from_com(value):
    """Only what a UDF may return."""
    if value.kind == VT_ARRAY | VT_VARIANT:
        return array_from_com(c_void_p(value.payload.pointer))
    if value.kind == VT_BSTR:
        return ctypes.wstring_at(value.payload.pointer)
    assert value.kind == VT_R8, f"a VARIANT of type {value.kind}"
    return value.payload.number


def array_from_com(array):
    bounds = []
    for dimension in range(1, oleaut.SafeArrayGetDim(array) + 1):
        low, high = c_int(), c_int()
        oleaut.SafeArrayGetLBound(array, dimension, byref(low))
        oleaut.SafeArrayGetUBound(array, dimension, byref(high))
        bounds.append((low.value, high.value))
    values = VBAArray(bounds)
    for place in subscripts(bounds):
        element = Variant()
        oleaut.SafeArrayGetElement(array, integers(place), byref(element))
        values.set(list(place), from_com(element))
    return values


def call_slot(address, slot, *arguments):
    methods = ctypes.cast(address, POINTER(POINTER(c_void_p)))[0]
    return ctypes.WINFUNCTYPE(c_int, *[c_void_p] * (len(arguments) + 1))(methods[slot])(
        address, *arguments
    )


def invoke(address, name, *arguments):
    """Call a method of the IDispatch at `address`. A failure is a VBA run-time error."""
    member, result, failure = c_int(), Variant(), Failure()
    call_slot(address, GET_IDS_OF_NAMES, IID_NULL, byref(c_wchar_p(name)), 1, 0, byref(member))
    values = (Variant * len(arguments))(*map(to_com, reversed(arguments)))
    parameters = Parameters(values, None, (len(arguments), 0))
    outputs = byref(result), byref(failure), None
    if call_slot(address, INVOKE, member.value, IID_NULL, 0, 1, byref(parameters), *outputs):
        raise error(440, failure.text or "Automation error")
    return from_com(result)
