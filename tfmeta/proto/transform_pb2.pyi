from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Transform(_message.Message):
    __slots__ = ("name", "input", "sql", "step")
    NAME_FIELD_NUMBER: _ClassVar[int]
    INPUT_FIELD_NUMBER: _ClassVar[int]
    SQL_FIELD_NUMBER: _ClassVar[int]
    STEP_FIELD_NUMBER: _ClassVar[int]
    name: str
    input: _containers.RepeatedScalarFieldContainer[str]
    sql: str
    step: _containers.RepeatedCompositeFieldContainer[TransformStep]
    def __init__(self, name: _Optional[str] = ..., input: _Optional[_Iterable[str]] = ..., sql: _Optional[str] = ..., step: _Optional[_Iterable[_Union[TransformStep, _Mapping]]] = ...) -> None: ...

class TransformStep(_message.Message):
    __slots__ = ("fill", "is_missing", "clip", "log1p", "z_score", "min_max", "bucketize", "vocabulary", "hash", "pad", "cast")
    class HashFunction(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        MURMUR3: _ClassVar[TransformStep.HashFunction]
        FARMHASH: _ClassVar[TransformStep.HashFunction]
    MURMUR3: TransformStep.HashFunction
    FARMHASH: TransformStep.HashFunction
    class Fill(_message.Message):
        __slots__ = ("number", "text", "statistic")
        class Statistic(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
            __slots__ = ()
            MEAN: _ClassVar[TransformStep.Fill.Statistic]
            MEDIAN: _ClassVar[TransformStep.Fill.Statistic]
        MEAN: TransformStep.Fill.Statistic
        MEDIAN: TransformStep.Fill.Statistic
        NUMBER_FIELD_NUMBER: _ClassVar[int]
        TEXT_FIELD_NUMBER: _ClassVar[int]
        STATISTIC_FIELD_NUMBER: _ClassVar[int]
        number: float
        text: str
        statistic: TransformStep.Fill.Statistic
        def __init__(self, number: _Optional[float] = ..., text: _Optional[str] = ..., statistic: _Optional[_Union[TransformStep.Fill.Statistic, str]] = ...) -> None: ...
    class IsMissing(_message.Message):
        __slots__ = ()
        def __init__(self) -> None: ...
    class Clip(_message.Message):
        __slots__ = ("min", "max")
        MIN_FIELD_NUMBER: _ClassVar[int]
        MAX_FIELD_NUMBER: _ClassVar[int]
        min: float
        max: float
        def __init__(self, min: _Optional[float] = ..., max: _Optional[float] = ...) -> None: ...
    class Log1p(_message.Message):
        __slots__ = ()
        def __init__(self) -> None: ...
    class ZScore(_message.Message):
        __slots__ = ("mean", "std_dev")
        MEAN_FIELD_NUMBER: _ClassVar[int]
        STD_DEV_FIELD_NUMBER: _ClassVar[int]
        mean: float
        std_dev: float
        def __init__(self, mean: _Optional[float] = ..., std_dev: _Optional[float] = ...) -> None: ...
    class MinMax(_message.Message):
        __slots__ = ("min", "max")
        MIN_FIELD_NUMBER: _ClassVar[int]
        MAX_FIELD_NUMBER: _ClassVar[int]
        min: float
        max: float
        def __init__(self, min: _Optional[float] = ..., max: _Optional[float] = ...) -> None: ...
    class Bucketize(_message.Message):
        __slots__ = ("count", "boundary")
        COUNT_FIELD_NUMBER: _ClassVar[int]
        BOUNDARY_FIELD_NUMBER: _ClassVar[int]
        count: int
        boundary: _containers.RepeatedScalarFieldContainer[float]
        def __init__(self, count: _Optional[int] = ..., boundary: _Optional[_Iterable[float]] = ...) -> None: ...
    class Vocabulary(_message.Message):
        __slots__ = ("name", "top_k", "min_count", "reserved", "oov_buckets", "oov_last", "function", "value")
        NAME_FIELD_NUMBER: _ClassVar[int]
        TOP_K_FIELD_NUMBER: _ClassVar[int]
        MIN_COUNT_FIELD_NUMBER: _ClassVar[int]
        RESERVED_FIELD_NUMBER: _ClassVar[int]
        OOV_BUCKETS_FIELD_NUMBER: _ClassVar[int]
        OOV_LAST_FIELD_NUMBER: _ClassVar[int]
        FUNCTION_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        name: str
        top_k: int
        min_count: int
        reserved: int
        oov_buckets: int
        oov_last: bool
        function: TransformStep.HashFunction
        value: _containers.RepeatedScalarFieldContainer[str]
        def __init__(self, name: _Optional[str] = ..., top_k: _Optional[int] = ..., min_count: _Optional[int] = ..., reserved: _Optional[int] = ..., oov_buckets: _Optional[int] = ..., oov_last: bool = ..., function: _Optional[_Union[TransformStep.HashFunction, str]] = ..., value: _Optional[_Iterable[str]] = ...) -> None: ...
    class Hash(_message.Message):
        __slots__ = ("buckets", "reserved", "function")
        BUCKETS_FIELD_NUMBER: _ClassVar[int]
        RESERVED_FIELD_NUMBER: _ClassVar[int]
        FUNCTION_FIELD_NUMBER: _ClassVar[int]
        buckets: int
        reserved: int
        function: TransformStep.HashFunction
        def __init__(self, buckets: _Optional[int] = ..., reserved: _Optional[int] = ..., function: _Optional[_Union[TransformStep.HashFunction, str]] = ...) -> None: ...
    class Pad(_message.Message):
        __slots__ = ("length", "side", "keep", "value")
        class Side(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
            __slots__ = ()
            RIGHT: _ClassVar[TransformStep.Pad.Side]
            LEFT: _ClassVar[TransformStep.Pad.Side]
        RIGHT: TransformStep.Pad.Side
        LEFT: TransformStep.Pad.Side
        class Keep(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
            __slots__ = ()
            FIRST: _ClassVar[TransformStep.Pad.Keep]
            LAST: _ClassVar[TransformStep.Pad.Keep]
        FIRST: TransformStep.Pad.Keep
        LAST: TransformStep.Pad.Keep
        LENGTH_FIELD_NUMBER: _ClassVar[int]
        SIDE_FIELD_NUMBER: _ClassVar[int]
        KEEP_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        length: int
        side: TransformStep.Pad.Side
        keep: TransformStep.Pad.Keep
        value: float
        def __init__(self, length: _Optional[int] = ..., side: _Optional[_Union[TransformStep.Pad.Side, str]] = ..., keep: _Optional[_Union[TransformStep.Pad.Keep, str]] = ..., value: _Optional[float] = ...) -> None: ...
    class Cast(_message.Message):
        __slots__ = ("dtype",)
        DTYPE_FIELD_NUMBER: _ClassVar[int]
        dtype: str
        def __init__(self, dtype: _Optional[str] = ...) -> None: ...
    FILL_FIELD_NUMBER: _ClassVar[int]
    IS_MISSING_FIELD_NUMBER: _ClassVar[int]
    CLIP_FIELD_NUMBER: _ClassVar[int]
    LOG1P_FIELD_NUMBER: _ClassVar[int]
    Z_SCORE_FIELD_NUMBER: _ClassVar[int]
    MIN_MAX_FIELD_NUMBER: _ClassVar[int]
    BUCKETIZE_FIELD_NUMBER: _ClassVar[int]
    VOCABULARY_FIELD_NUMBER: _ClassVar[int]
    HASH_FIELD_NUMBER: _ClassVar[int]
    PAD_FIELD_NUMBER: _ClassVar[int]
    CAST_FIELD_NUMBER: _ClassVar[int]
    fill: TransformStep.Fill
    is_missing: TransformStep.IsMissing
    clip: TransformStep.Clip
    log1p: TransformStep.Log1p
    z_score: TransformStep.ZScore
    min_max: TransformStep.MinMax
    bucketize: TransformStep.Bucketize
    vocabulary: TransformStep.Vocabulary
    hash: TransformStep.Hash
    pad: TransformStep.Pad
    cast: TransformStep.Cast
    def __init__(self, fill: _Optional[_Union[TransformStep.Fill, _Mapping]] = ..., is_missing: _Optional[_Union[TransformStep.IsMissing, _Mapping]] = ..., clip: _Optional[_Union[TransformStep.Clip, _Mapping]] = ..., log1p: _Optional[_Union[TransformStep.Log1p, _Mapping]] = ..., z_score: _Optional[_Union[TransformStep.ZScore, _Mapping]] = ..., min_max: _Optional[_Union[TransformStep.MinMax, _Mapping]] = ..., bucketize: _Optional[_Union[TransformStep.Bucketize, _Mapping]] = ..., vocabulary: _Optional[_Union[TransformStep.Vocabulary, _Mapping]] = ..., hash: _Optional[_Union[TransformStep.Hash, _Mapping]] = ..., pad: _Optional[_Union[TransformStep.Pad, _Mapping]] = ..., cast: _Optional[_Union[TransformStep.Cast, _Mapping]] = ...) -> None: ...

class Fitted(_message.Message):
    __slots__ = ("version", "input", "learned", "vocabulary")
    class Input(_message.Message):
        __slots__ = ("feature", "sql", "dtype", "depth", "unit", "time_kind", "scale")
        FEATURE_FIELD_NUMBER: _ClassVar[int]
        SQL_FIELD_NUMBER: _ClassVar[int]
        DTYPE_FIELD_NUMBER: _ClassVar[int]
        DEPTH_FIELD_NUMBER: _ClassVar[int]
        UNIT_FIELD_NUMBER: _ClassVar[int]
        TIME_KIND_FIELD_NUMBER: _ClassVar[int]
        SCALE_FIELD_NUMBER: _ClassVar[int]
        feature: _containers.RepeatedScalarFieldContainer[str]
        sql: str
        dtype: str
        depth: int
        unit: str
        time_kind: str
        scale: int
        def __init__(self, feature: _Optional[_Iterable[str]] = ..., sql: _Optional[str] = ..., dtype: _Optional[str] = ..., depth: _Optional[int] = ..., unit: _Optional[str] = ..., time_kind: _Optional[str] = ..., scale: _Optional[int] = ...) -> None: ...
    class Learned(_message.Message):
        __slots__ = ("of", "number", "vocabulary")
        OF_FIELD_NUMBER: _ClassVar[int]
        NUMBER_FIELD_NUMBER: _ClassVar[int]
        VOCABULARY_FIELD_NUMBER: _ClassVar[int]
        of: Transform
        number: _containers.RepeatedScalarFieldContainer[float]
        vocabulary: int
        def __init__(self, of: _Optional[_Union[Transform, _Mapping]] = ..., number: _Optional[_Iterable[float]] = ..., vocabulary: _Optional[int] = ...) -> None: ...
    class Vocabulary(_message.Message):
        __slots__ = ("size", "text", "lengths", "counts", "total")
        SIZE_FIELD_NUMBER: _ClassVar[int]
        TEXT_FIELD_NUMBER: _ClassVar[int]
        LENGTHS_FIELD_NUMBER: _ClassVar[int]
        COUNTS_FIELD_NUMBER: _ClassVar[int]
        TOTAL_FIELD_NUMBER: _ClassVar[int]
        size: int
        text: bytes
        lengths: bytes
        counts: bytes
        total: int
        def __init__(self, size: _Optional[int] = ..., text: _Optional[bytes] = ..., lengths: _Optional[bytes] = ..., counts: _Optional[bytes] = ..., total: _Optional[int] = ...) -> None: ...
    VERSION_FIELD_NUMBER: _ClassVar[int]
    INPUT_FIELD_NUMBER: _ClassVar[int]
    LEARNED_FIELD_NUMBER: _ClassVar[int]
    VOCABULARY_FIELD_NUMBER: _ClassVar[int]
    version: int
    input: _containers.RepeatedCompositeFieldContainer[Fitted.Input]
    learned: _containers.RepeatedCompositeFieldContainer[Fitted.Learned]
    vocabulary: _containers.RepeatedCompositeFieldContainer[Fitted.Vocabulary]
    def __init__(self, version: _Optional[int] = ..., input: _Optional[_Iterable[_Union[Fitted.Input, _Mapping]]] = ..., learned: _Optional[_Iterable[_Union[Fitted.Learned, _Mapping]]] = ..., vocabulary: _Optional[_Iterable[_Union[Fitted.Vocabulary, _Mapping]]] = ...) -> None: ...
