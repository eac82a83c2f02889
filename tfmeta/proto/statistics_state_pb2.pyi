from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class FeatureState(_message.Message):
    __slots__ = ("lists", "values", "unit", "unreadable_rows", "excused")
    LISTS_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    UNIT_FIELD_NUMBER: _ClassVar[int]
    UNREADABLE_ROWS_FIELD_NUMBER: _ClassVar[int]
    EXCUSED_FIELD_NUMBER: _ClassVar[int]
    lists: _containers.RepeatedCompositeFieldContainer[ListsState]
    values: _containers.RepeatedCompositeFieldContainer[ValuesState]
    unit: str
    unreadable_rows: int
    excused: int
    def __init__(self, lists: _Optional[_Iterable[_Union[ListsState, _Mapping]]] = ..., values: _Optional[_Iterable[_Union[ValuesState, _Mapping]]] = ..., unit: _Optional[str] = ..., unreadable_rows: _Optional[int] = ..., excused: _Optional[int] = ...) -> None: ...

class ListsState(_message.Message):
    __slots__ = ("kind", "dtype", "list_levels", "unit", "whole_decimals", "is_tensor", "tensor_shape", "is_recovered", "levels", "sizes", "values", "null_values", "logical_type")
    KIND_FIELD_NUMBER: _ClassVar[int]
    DTYPE_FIELD_NUMBER: _ClassVar[int]
    LIST_LEVELS_FIELD_NUMBER: _ClassVar[int]
    UNIT_FIELD_NUMBER: _ClassVar[int]
    WHOLE_DECIMALS_FIELD_NUMBER: _ClassVar[int]
    IS_TENSOR_FIELD_NUMBER: _ClassVar[int]
    TENSOR_SHAPE_FIELD_NUMBER: _ClassVar[int]
    IS_RECOVERED_FIELD_NUMBER: _ClassVar[int]
    LEVELS_FIELD_NUMBER: _ClassVar[int]
    SIZES_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    NULL_VALUES_FIELD_NUMBER: _ClassVar[int]
    LOGICAL_TYPE_FIELD_NUMBER: _ClassVar[int]
    kind: str
    dtype: str
    list_levels: int
    unit: str
    whole_decimals: bool
    is_tensor: bool
    tensor_shape: _containers.RepeatedScalarFieldContainer[int]
    is_recovered: bool
    levels: _containers.RepeatedCompositeFieldContainer[LengthsState]
    sizes: NumbersState
    values: int
    null_values: int
    logical_type: str
    def __init__(self, kind: _Optional[str] = ..., dtype: _Optional[str] = ..., list_levels: _Optional[int] = ..., unit: _Optional[str] = ..., whole_decimals: bool = ..., is_tensor: bool = ..., tensor_shape: _Optional[_Iterable[int]] = ..., is_recovered: bool = ..., levels: _Optional[_Iterable[_Union[LengthsState, _Mapping]]] = ..., sizes: _Optional[_Union[NumbersState, _Mapping]] = ..., values: _Optional[int] = ..., null_values: _Optional[int] = ..., logical_type: _Optional[str] = ...) -> None: ...

class LengthsState(_message.Message):
    __slots__ = ("lists", "shortest", "longest", "items")
    LISTS_FIELD_NUMBER: _ClassVar[int]
    SHORTEST_FIELD_NUMBER: _ClassVar[int]
    LONGEST_FIELD_NUMBER: _ClassVar[int]
    ITEMS_FIELD_NUMBER: _ClassVar[int]
    lists: int
    shortest: int
    longest: int
    items: int
    def __init__(self, lists: _Optional[int] = ..., shortest: _Optional[int] = ..., longest: _Optional[int] = ..., items: _Optional[int] = ...) -> None: ...

class ValuesState(_message.Message):
    __slots__ = ("kind", "numbers", "strings", "images", "language")
    KIND_FIELD_NUMBER: _ClassVar[int]
    NUMBERS_FIELD_NUMBER: _ClassVar[int]
    STRINGS_FIELD_NUMBER: _ClassVar[int]
    IMAGES_FIELD_NUMBER: _ClassVar[int]
    LANGUAGE_FIELD_NUMBER: _ClassVar[int]
    kind: str
    numbers: NumbersState
    strings: StringsState
    images: ImagesState
    language: LanguageState
    def __init__(self, kind: _Optional[str] = ..., numbers: _Optional[_Union[NumbersState, _Mapping]] = ..., strings: _Optional[_Union[StringsState, _Mapping]] = ..., images: _Optional[_Union[ImagesState, _Mapping]] = ..., language: _Optional[_Union[LanguageState, _Mapping]] = ...) -> None: ...

class NumbersState(_message.Message):
    __slots__ = ("count", "low", "high", "origin", "offset", "deviation", "runs", "zeros", "nans", "negative_infinities", "positive_infinities", "is_recovered")
    COUNT_FIELD_NUMBER: _ClassVar[int]
    LOW_FIELD_NUMBER: _ClassVar[int]
    HIGH_FIELD_NUMBER: _ClassVar[int]
    ORIGIN_FIELD_NUMBER: _ClassVar[int]
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    DEVIATION_FIELD_NUMBER: _ClassVar[int]
    RUNS_FIELD_NUMBER: _ClassVar[int]
    ZEROS_FIELD_NUMBER: _ClassVar[int]
    NANS_FIELD_NUMBER: _ClassVar[int]
    NEGATIVE_INFINITIES_FIELD_NUMBER: _ClassVar[int]
    POSITIVE_INFINITIES_FIELD_NUMBER: _ClassVar[int]
    IS_RECOVERED_FIELD_NUMBER: _ClassVar[int]
    count: int
    low: str
    high: str
    origin: str
    offset: float
    deviation: float
    runs: _containers.RepeatedCompositeFieldContainer[RunState]
    zeros: int
    nans: int
    negative_infinities: int
    positive_infinities: int
    is_recovered: bool
    def __init__(self, count: _Optional[int] = ..., low: _Optional[str] = ..., high: _Optional[str] = ..., origin: _Optional[str] = ..., offset: _Optional[float] = ..., deviation: _Optional[float] = ..., runs: _Optional[_Iterable[_Union[RunState, _Mapping]]] = ..., zeros: _Optional[int] = ..., nans: _Optional[int] = ..., negative_infinities: _Optional[int] = ..., positive_infinities: _Optional[int] = ..., is_recovered: bool = ...) -> None: ...

class RunState(_message.Message):
    __slots__ = ("length", "values", "weights", "error")
    LENGTH_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    WEIGHTS_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    length: int
    values: bytes
    weights: bytes
    error: int
    def __init__(self, length: _Optional[int] = ..., values: _Optional[bytes] = ..., weights: _Optional[bytes] = ..., error: _Optional[int] = ...) -> None: ...

class StringsState(_message.Message):
    __slots__ = ("count", "total_bytes", "invalid_utf8", "listed", "unlisted", "words", "lengths", "counts", "estimate")
    COUNT_FIELD_NUMBER: _ClassVar[int]
    TOTAL_BYTES_FIELD_NUMBER: _ClassVar[int]
    INVALID_UTF8_FIELD_NUMBER: _ClassVar[int]
    LISTED_FIELD_NUMBER: _ClassVar[int]
    UNLISTED_FIELD_NUMBER: _ClassVar[int]
    WORDS_FIELD_NUMBER: _ClassVar[int]
    LENGTHS_FIELD_NUMBER: _ClassVar[int]
    COUNTS_FIELD_NUMBER: _ClassVar[int]
    ESTIMATE_FIELD_NUMBER: _ClassVar[int]
    count: int
    total_bytes: int
    invalid_utf8: int
    listed: int
    unlisted: int
    words: bytes
    lengths: bytes
    counts: bytes
    estimate: EstimateState
    def __init__(self, count: _Optional[int] = ..., total_bytes: _Optional[int] = ..., invalid_utf8: _Optional[int] = ..., listed: _Optional[int] = ..., unlisted: _Optional[int] = ..., words: _Optional[bytes] = ..., lengths: _Optional[bytes] = ..., counts: _Optional[bytes] = ..., estimate: _Optional[_Union[EstimateState, _Mapping]] = ...) -> None: ...

class EstimateState(_message.Message):
    __slots__ = ("hashes", "capacity", "error", "least_unique")
    HASHES_FIELD_NUMBER: _ClassVar[int]
    CAPACITY_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    LEAST_UNIQUE_FIELD_NUMBER: _ClassVar[int]
    hashes: bytes
    capacity: int
    error: int
    least_unique: int
    def __init__(self, hashes: _Optional[bytes] = ..., capacity: _Optional[int] = ..., error: _Optional[int] = ..., least_unique: _Optional[int] = ...) -> None: ...

class ImagesState(_message.Message):
    __slots__ = ("sizes", "formats", "counts")
    SIZES_FIELD_NUMBER: _ClassVar[int]
    FORMATS_FIELD_NUMBER: _ClassVar[int]
    COUNTS_FIELD_NUMBER: _ClassVar[int]
    sizes: LengthsState
    formats: _containers.RepeatedScalarFieldContainer[str]
    counts: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, sizes: _Optional[_Union[LengthsState, _Mapping]] = ..., formats: _Optional[_Iterable[str]] = ..., counts: _Optional[_Iterable[int]] = ...) -> None: ...

class LanguageState(_message.Message):
    __slots__ = ("tokens", "known", "characters", "lengths", "uses")
    TOKENS_FIELD_NUMBER: _ClassVar[int]
    KNOWN_FIELD_NUMBER: _ClassVar[int]
    CHARACTERS_FIELD_NUMBER: _ClassVar[int]
    LENGTHS_FIELD_NUMBER: _ClassVar[int]
    USES_FIELD_NUMBER: _ClassVar[int]
    tokens: int
    known: int
    characters: int
    lengths: LengthsState
    uses: _containers.RepeatedCompositeFieldContainer[TokenState]
    def __init__(self, tokens: _Optional[int] = ..., known: _Optional[int] = ..., characters: _Optional[int] = ..., lengths: _Optional[_Union[LengthsState, _Mapping]] = ..., uses: _Optional[_Iterable[_Union[TokenState, _Mapping]]] = ...) -> None: ...

class TokenState(_message.Message):
    __slots__ = ("string_token", "int_token", "counts", "sequences")
    STRING_TOKEN_FIELD_NUMBER: _ClassVar[int]
    INT_TOKEN_FIELD_NUMBER: _ClassVar[int]
    COUNTS_FIELD_NUMBER: _ClassVar[int]
    SEQUENCES_FIELD_NUMBER: _ClassVar[int]
    string_token: str
    int_token: int
    counts: LengthsState
    sequences: int
    def __init__(self, string_token: _Optional[str] = ..., int_token: _Optional[int] = ..., counts: _Optional[_Union[LengthsState, _Mapping]] = ..., sequences: _Optional[int] = ...) -> None: ...
