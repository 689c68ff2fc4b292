"""The structs of mdtug/plugin.h and mdtug/sidecar.h."""

from ctypes import (
    CFUNCTYPE,
    POINTER,
    Structure,
    c_char_p,
    c_double,
    c_int,
    c_int32,
    c_int64,
    c_uint32,
    c_void_p,
)

from ._native import Sized

VERSION = 1
READS = {"masses": 1, "charges": 2, "velocities": 4, "total_forces": 8}
VARIABLES = 16
SPACES = {"cpu": 1, "cuda": 2}
NEW_STEP = 1


class Setup(Sized):
    _fields_ = (
        ("user", c_void_p),
        ("count", c_int32),
        ("group_count", c_int32),
        ("ids", POINTER(c_int32)),
        ("starts", POINTER(c_int32)),
        ("text", c_void_p),
        ("number", c_void_p),
        ("self", c_void_p),
        ("reads", c_uint32),
        ("spaces", c_uint32),
        ("state", c_void_p),
        ("state_bytes", c_uint32),
        ("state_version", c_uint32),
        ("variable_count", c_int32),
        ("variable_names", POINTER(c_char_p)),
        ("variable_units", POINTER(c_char_p)),
        ("variable_periods", POINTER(c_double)),
    )


class Frame(Sized):
    _fields_ = (
        ("step", c_int64),
        ("time", c_double),
        ("dt", c_double),
        ("cell", c_double * 9),
        ("flags", c_uint32),
        ("count", c_int32),
        ("space", c_int),
        ("device", c_int32),
        ("stream", c_void_p),
        ("positions", c_void_p),
        ("velocities", c_void_p),
        ("masses", c_void_p),
        ("charges", c_void_p),
        ("total_forces", c_void_p),
        ("total_forces_step", c_int64),
        ("forces", c_void_p),
        ("energy", c_void_p),
        ("virial", c_void_p),
        ("variable_count", c_int32),
        ("values", c_void_p),
        ("derivatives", c_void_p),
    )


Create = CFUNCTYPE(c_int, POINTER(Setup), c_void_p)
Compute = CFUNCTYPE(c_int, c_void_p, c_void_p, c_void_p)
Destroy = CFUNCTYPE(None, c_void_p)


class Plugin(Sized):
    _fields_ = (
        ("version", c_uint32),
        ("name", c_char_p),
        ("create", Create),
        ("start", c_void_p),
        ("compute", Compute),
        ("finish", c_void_p),
        ("stop", c_void_p),
        ("destroy", Destroy),
    )


class Options(Sized):
    _fields_ = (
        ("config", c_char_p),
        ("simulation", c_char_p),
        ("structure", c_char_p),
        ("placement", c_char_p),
        ("signal", c_char_p),
        ("on_loss", c_char_p),
        ("timeout_s", c_double),
        ("config_text", c_char_p),
        ("replica", POINTER(c_int64)),
    )


class Group(Structure):
    _fields_ = (("select", c_char_p), ("ids", c_void_p), ("count", c_int32))


class Client(Sized):
    _fields_ = (
        ("plugin", POINTER(Plugin)),
        ("user", c_void_p),
        ("groups", POINTER(Group)),
        ("group_count", c_int32),
        ("options", c_void_p),
        ("stride", c_int64),
        ("variables", POINTER(c_char_p)),
    )
