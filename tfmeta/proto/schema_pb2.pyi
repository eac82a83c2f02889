from google.protobuf import any_pb2 as _any_pb2
from tfmeta.proto import derived_feature_pb2 as _derived_feature_pb2
from tfmeta.proto import path_pb2 as _path_pb2
from tfmeta.proto import transform_pb2 as _transform_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class LogicalType(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    LOGICAL_TYPE_UNKNOWN: _ClassVar[LogicalType]
    TIMESTAMP: _ClassVar[LogicalType]
    LOCAL_TIMESTAMP: _ClassVar[LogicalType]
    DATE: _ClassVar[LogicalType]
    DECIMAL: _ClassVar[LogicalType]
    BOOLEAN: _ClassVar[LogicalType]
    STRING: _ClassVar[LogicalType]

class LifecycleStage(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    UNKNOWN_STAGE: _ClassVar[LifecycleStage]
    PLANNED: _ClassVar[LifecycleStage]
    ALPHA: _ClassVar[LifecycleStage]
    BETA: _ClassVar[LifecycleStage]
    PRODUCTION: _ClassVar[LifecycleStage]
    DEPRECATED: _ClassVar[LifecycleStage]
    DEBUG_ONLY: _ClassVar[LifecycleStage]
    DISABLED: _ClassVar[LifecycleStage]
    VALIDATION_DERIVED: _ClassVar[LifecycleStage]

class FeatureType(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    TYPE_UNKNOWN: _ClassVar[FeatureType]
    BYTES: _ClassVar[FeatureType]
    INT: _ClassVar[FeatureType]
    FLOAT: _ClassVar[FeatureType]
    STRUCT: _ClassVar[FeatureType]

class Severity(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    WARNING: _ClassVar[Severity]
    ERROR: _ClassVar[Severity]
LOGICAL_TYPE_UNKNOWN: LogicalType
TIMESTAMP: LogicalType
LOCAL_TIMESTAMP: LogicalType
DATE: LogicalType
DECIMAL: LogicalType
BOOLEAN: LogicalType
STRING: LogicalType
UNKNOWN_STAGE: LifecycleStage
PLANNED: LifecycleStage
ALPHA: LifecycleStage
BETA: LifecycleStage
PRODUCTION: LifecycleStage
DEPRECATED: LifecycleStage
DEBUG_ONLY: LifecycleStage
DISABLED: LifecycleStage
VALIDATION_DERIVED: LifecycleStage
TYPE_UNKNOWN: FeatureType
BYTES: FeatureType
INT: FeatureType
FLOAT: FeatureType
STRUCT: FeatureType
WARNING: Severity
ERROR: Severity

class Schema(_message.Message):
    __slots__ = ("feature", "sparse_feature", "weighted_feature", "string_domain", "float_domain", "int_domain", "default_environment", "represent_variable_length_as_ragged", "annotation", "dataset_constraints", "tensor_representation_group", "rule", "unique_key", "foreign_key", "transform", "fitted")
    class TensorRepresentationGroupEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: TensorRepresentationGroup
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[TensorRepresentationGroup, _Mapping]] = ...) -> None: ...
    FEATURE_FIELD_NUMBER: _ClassVar[int]
    SPARSE_FEATURE_FIELD_NUMBER: _ClassVar[int]
    WEIGHTED_FEATURE_FIELD_NUMBER: _ClassVar[int]
    STRING_DOMAIN_FIELD_NUMBER: _ClassVar[int]
    FLOAT_DOMAIN_FIELD_NUMBER: _ClassVar[int]
    INT_DOMAIN_FIELD_NUMBER: _ClassVar[int]
    DEFAULT_ENVIRONMENT_FIELD_NUMBER: _ClassVar[int]
    REPRESENT_VARIABLE_LENGTH_AS_RAGGED_FIELD_NUMBER: _ClassVar[int]
    ANNOTATION_FIELD_NUMBER: _ClassVar[int]
    DATASET_CONSTRAINTS_FIELD_NUMBER: _ClassVar[int]
    TENSOR_REPRESENTATION_GROUP_FIELD_NUMBER: _ClassVar[int]
    RULE_FIELD_NUMBER: _ClassVar[int]
    UNIQUE_KEY_FIELD_NUMBER: _ClassVar[int]
    FOREIGN_KEY_FIELD_NUMBER: _ClassVar[int]
    TRANSFORM_FIELD_NUMBER: _ClassVar[int]
    FITTED_FIELD_NUMBER: _ClassVar[int]
    feature: _containers.RepeatedCompositeFieldContainer[Feature]
    sparse_feature: _containers.RepeatedCompositeFieldContainer[SparseFeature]
    weighted_feature: _containers.RepeatedCompositeFieldContainer[WeightedFeature]
    string_domain: _containers.RepeatedCompositeFieldContainer[StringDomain]
    float_domain: _containers.RepeatedCompositeFieldContainer[FloatDomain]
    int_domain: _containers.RepeatedCompositeFieldContainer[IntDomain]
    default_environment: _containers.RepeatedScalarFieldContainer[str]
    represent_variable_length_as_ragged: bool
    annotation: Annotation
    dataset_constraints: DatasetConstraints
    tensor_representation_group: _containers.MessageMap[str, TensorRepresentationGroup]
    rule: _containers.RepeatedCompositeFieldContainer[RowRule]
    unique_key: _containers.RepeatedCompositeFieldContainer[UniqueKey]
    foreign_key: _containers.RepeatedCompositeFieldContainer[ForeignKey]
    transform: _containers.RepeatedCompositeFieldContainer[_transform_pb2.Transform]
    fitted: _transform_pb2.Fitted
    def __init__(self, feature: _Optional[_Iterable[_Union[Feature, _Mapping]]] = ..., sparse_feature: _Optional[_Iterable[_Union[SparseFeature, _Mapping]]] = ..., weighted_feature: _Optional[_Iterable[_Union[WeightedFeature, _Mapping]]] = ..., string_domain: _Optional[_Iterable[_Union[StringDomain, _Mapping]]] = ..., float_domain: _Optional[_Iterable[_Union[FloatDomain, _Mapping]]] = ..., int_domain: _Optional[_Iterable[_Union[IntDomain, _Mapping]]] = ..., default_environment: _Optional[_Iterable[str]] = ..., represent_variable_length_as_ragged: bool = ..., annotation: _Optional[_Union[Annotation, _Mapping]] = ..., dataset_constraints: _Optional[_Union[DatasetConstraints, _Mapping]] = ..., tensor_representation_group: _Optional[_Mapping[str, TensorRepresentationGroup]] = ..., rule: _Optional[_Iterable[_Union[RowRule, _Mapping]]] = ..., unique_key: _Optional[_Iterable[_Union[UniqueKey, _Mapping]]] = ..., foreign_key: _Optional[_Iterable[_Union[ForeignKey, _Mapping]]] = ..., transform: _Optional[_Iterable[_Union[_transform_pb2.Transform, _Mapping]]] = ..., fitted: _Optional[_Union[_transform_pb2.Fitted, _Mapping]] = ...) -> None: ...

class ValueCountList(_message.Message):
    __slots__ = ("value_count",)
    VALUE_COUNT_FIELD_NUMBER: _ClassVar[int]
    value_count: _containers.RepeatedCompositeFieldContainer[ValueCount]
    def __init__(self, value_count: _Optional[_Iterable[_Union[ValueCount, _Mapping]]] = ...) -> None: ...

class Feature(_message.Message):
    __slots__ = ("name", "deprecated", "presence", "group_presence", "shape", "value_count", "value_counts", "type", "domain", "int_domain", "float_domain", "string_domain", "bool_domain", "struct_domain", "natural_language_domain", "image_domain", "audio_domain", "video_domain", "content_chunk_domain", "mid_domain", "url_domain", "time_domain", "time_of_day_domain", "distribution_constraints", "annotation", "skew_comparator", "drift_comparator", "in_environment", "not_in_environment", "lifecycle_stage", "unique_constraints", "validation_derived_source", "sequence_metadata", "string_constraints", "time_constraints", "statistic_constraints", "severity", "logical_type", "decimal_constraints", "sensitive", "description")
    NAME_FIELD_NUMBER: _ClassVar[int]
    DEPRECATED_FIELD_NUMBER: _ClassVar[int]
    PRESENCE_FIELD_NUMBER: _ClassVar[int]
    GROUP_PRESENCE_FIELD_NUMBER: _ClassVar[int]
    SHAPE_FIELD_NUMBER: _ClassVar[int]
    VALUE_COUNT_FIELD_NUMBER: _ClassVar[int]
    VALUE_COUNTS_FIELD_NUMBER: _ClassVar[int]
    TYPE_FIELD_NUMBER: _ClassVar[int]
    DOMAIN_FIELD_NUMBER: _ClassVar[int]
    INT_DOMAIN_FIELD_NUMBER: _ClassVar[int]
    FLOAT_DOMAIN_FIELD_NUMBER: _ClassVar[int]
    STRING_DOMAIN_FIELD_NUMBER: _ClassVar[int]
    BOOL_DOMAIN_FIELD_NUMBER: _ClassVar[int]
    STRUCT_DOMAIN_FIELD_NUMBER: _ClassVar[int]
    NATURAL_LANGUAGE_DOMAIN_FIELD_NUMBER: _ClassVar[int]
    IMAGE_DOMAIN_FIELD_NUMBER: _ClassVar[int]
    AUDIO_DOMAIN_FIELD_NUMBER: _ClassVar[int]
    VIDEO_DOMAIN_FIELD_NUMBER: _ClassVar[int]
    CONTENT_CHUNK_DOMAIN_FIELD_NUMBER: _ClassVar[int]
    MID_DOMAIN_FIELD_NUMBER: _ClassVar[int]
    URL_DOMAIN_FIELD_NUMBER: _ClassVar[int]
    TIME_DOMAIN_FIELD_NUMBER: _ClassVar[int]
    TIME_OF_DAY_DOMAIN_FIELD_NUMBER: _ClassVar[int]
    DISTRIBUTION_CONSTRAINTS_FIELD_NUMBER: _ClassVar[int]
    ANNOTATION_FIELD_NUMBER: _ClassVar[int]
    SKEW_COMPARATOR_FIELD_NUMBER: _ClassVar[int]
    DRIFT_COMPARATOR_FIELD_NUMBER: _ClassVar[int]
    IN_ENVIRONMENT_FIELD_NUMBER: _ClassVar[int]
    NOT_IN_ENVIRONMENT_FIELD_NUMBER: _ClassVar[int]
    LIFECYCLE_STAGE_FIELD_NUMBER: _ClassVar[int]
    UNIQUE_CONSTRAINTS_FIELD_NUMBER: _ClassVar[int]
    VALIDATION_DERIVED_SOURCE_FIELD_NUMBER: _ClassVar[int]
    SEQUENCE_METADATA_FIELD_NUMBER: _ClassVar[int]
    STRING_CONSTRAINTS_FIELD_NUMBER: _ClassVar[int]
    TIME_CONSTRAINTS_FIELD_NUMBER: _ClassVar[int]
    STATISTIC_CONSTRAINTS_FIELD_NUMBER: _ClassVar[int]
    SEVERITY_FIELD_NUMBER: _ClassVar[int]
    LOGICAL_TYPE_FIELD_NUMBER: _ClassVar[int]
    DECIMAL_CONSTRAINTS_FIELD_NUMBER: _ClassVar[int]
    SENSITIVE_FIELD_NUMBER: _ClassVar[int]
    DESCRIPTION_FIELD_NUMBER: _ClassVar[int]
    name: str
    deprecated: bool
    presence: FeaturePresence
    group_presence: FeaturePresenceWithinGroup
    shape: FixedShape
    value_count: ValueCount
    value_counts: ValueCountList
    type: FeatureType
    domain: str
    int_domain: IntDomain
    float_domain: FloatDomain
    string_domain: StringDomain
    bool_domain: BoolDomain
    struct_domain: StructDomain
    natural_language_domain: NaturalLanguageDomain
    image_domain: ImageDomain
    audio_domain: AudioDomain
    video_domain: VideoDomain
    content_chunk_domain: ContentChunkDomain
    mid_domain: MIDDomain
    url_domain: URLDomain
    time_domain: TimeDomain
    time_of_day_domain: TimeOfDayDomain
    distribution_constraints: DistributionConstraints
    annotation: Annotation
    skew_comparator: FeatureComparator
    drift_comparator: FeatureComparator
    in_environment: _containers.RepeatedScalarFieldContainer[str]
    not_in_environment: _containers.RepeatedScalarFieldContainer[str]
    lifecycle_stage: LifecycleStage
    unique_constraints: UniqueConstraints
    validation_derived_source: _derived_feature_pb2.DerivedFeatureSource
    sequence_metadata: SequenceMetadata
    string_constraints: StringConstraints
    time_constraints: TimeConstraints
    statistic_constraints: _containers.RepeatedCompositeFieldContainer[StatisticConstraints]
    severity: Severity
    logical_type: LogicalType
    decimal_constraints: DecimalConstraints
    sensitive: bool
    description: str
    def __init__(self, name: _Optional[str] = ..., deprecated: bool = ..., presence: _Optional[_Union[FeaturePresence, _Mapping]] = ..., group_presence: _Optional[_Union[FeaturePresenceWithinGroup, _Mapping]] = ..., shape: _Optional[_Union[FixedShape, _Mapping]] = ..., value_count: _Optional[_Union[ValueCount, _Mapping]] = ..., value_counts: _Optional[_Union[ValueCountList, _Mapping]] = ..., type: _Optional[_Union[FeatureType, str]] = ..., domain: _Optional[str] = ..., int_domain: _Optional[_Union[IntDomain, _Mapping]] = ..., float_domain: _Optional[_Union[FloatDomain, _Mapping]] = ..., string_domain: _Optional[_Union[StringDomain, _Mapping]] = ..., bool_domain: _Optional[_Union[BoolDomain, _Mapping]] = ..., struct_domain: _Optional[_Union[StructDomain, _Mapping]] = ..., natural_language_domain: _Optional[_Union[NaturalLanguageDomain, _Mapping]] = ..., image_domain: _Optional[_Union[ImageDomain, _Mapping]] = ..., audio_domain: _Optional[_Union[AudioDomain, _Mapping]] = ..., video_domain: _Optional[_Union[VideoDomain, _Mapping]] = ..., content_chunk_domain: _Optional[_Union[ContentChunkDomain, _Mapping]] = ..., mid_domain: _Optional[_Union[MIDDomain, _Mapping]] = ..., url_domain: _Optional[_Union[URLDomain, _Mapping]] = ..., time_domain: _Optional[_Union[TimeDomain, _Mapping]] = ..., time_of_day_domain: _Optional[_Union[TimeOfDayDomain, _Mapping]] = ..., distribution_constraints: _Optional[_Union[DistributionConstraints, _Mapping]] = ..., annotation: _Optional[_Union[Annotation, _Mapping]] = ..., skew_comparator: _Optional[_Union[FeatureComparator, _Mapping]] = ..., drift_comparator: _Optional[_Union[FeatureComparator, _Mapping]] = ..., in_environment: _Optional[_Iterable[str]] = ..., not_in_environment: _Optional[_Iterable[str]] = ..., lifecycle_stage: _Optional[_Union[LifecycleStage, str]] = ..., unique_constraints: _Optional[_Union[UniqueConstraints, _Mapping]] = ..., validation_derived_source: _Optional[_Union[_derived_feature_pb2.DerivedFeatureSource, _Mapping]] = ..., sequence_metadata: _Optional[_Union[SequenceMetadata, _Mapping]] = ..., string_constraints: _Optional[_Union[StringConstraints, _Mapping]] = ..., time_constraints: _Optional[_Union[TimeConstraints, _Mapping]] = ..., statistic_constraints: _Optional[_Iterable[_Union[StatisticConstraints, _Mapping]]] = ..., severity: _Optional[_Union[Severity, str]] = ..., logical_type: _Optional[_Union[LogicalType, str]] = ..., decimal_constraints: _Optional[_Union[DecimalConstraints, _Mapping]] = ..., sensitive: bool = ..., description: _Optional[str] = ...) -> None: ...

class DecimalConstraints(_message.Message):
    __slots__ = ("min", "max", "scale")
    MIN_FIELD_NUMBER: _ClassVar[int]
    MAX_FIELD_NUMBER: _ClassVar[int]
    SCALE_FIELD_NUMBER: _ClassVar[int]
    min: str
    max: str
    scale: int
    def __init__(self, min: _Optional[str] = ..., max: _Optional[str] = ..., scale: _Optional[int] = ...) -> None: ...

class Annotation(_message.Message):
    __slots__ = ("tag", "comment", "extra_metadata")
    TAG_FIELD_NUMBER: _ClassVar[int]
    COMMENT_FIELD_NUMBER: _ClassVar[int]
    EXTRA_METADATA_FIELD_NUMBER: _ClassVar[int]
    tag: _containers.RepeatedScalarFieldContainer[str]
    comment: _containers.RepeatedScalarFieldContainer[str]
    extra_metadata: _containers.RepeatedCompositeFieldContainer[_any_pb2.Any]
    def __init__(self, tag: _Optional[_Iterable[str]] = ..., comment: _Optional[_Iterable[str]] = ..., extra_metadata: _Optional[_Iterable[_Union[_any_pb2.Any, _Mapping]]] = ...) -> None: ...

class NumericValueComparator(_message.Message):
    __slots__ = ("min_fraction_threshold", "max_fraction_threshold")
    MIN_FRACTION_THRESHOLD_FIELD_NUMBER: _ClassVar[int]
    MAX_FRACTION_THRESHOLD_FIELD_NUMBER: _ClassVar[int]
    min_fraction_threshold: float
    max_fraction_threshold: float
    def __init__(self, min_fraction_threshold: _Optional[float] = ..., max_fraction_threshold: _Optional[float] = ...) -> None: ...

class DatasetConstraints(_message.Message):
    __slots__ = ("num_examples_drift_comparator", "num_examples_version_comparator", "min_examples_count", "max_examples_count", "description")
    NUM_EXAMPLES_DRIFT_COMPARATOR_FIELD_NUMBER: _ClassVar[int]
    NUM_EXAMPLES_VERSION_COMPARATOR_FIELD_NUMBER: _ClassVar[int]
    MIN_EXAMPLES_COUNT_FIELD_NUMBER: _ClassVar[int]
    MAX_EXAMPLES_COUNT_FIELD_NUMBER: _ClassVar[int]
    DESCRIPTION_FIELD_NUMBER: _ClassVar[int]
    num_examples_drift_comparator: NumericValueComparator
    num_examples_version_comparator: NumericValueComparator
    min_examples_count: int
    max_examples_count: int
    description: str
    def __init__(self, num_examples_drift_comparator: _Optional[_Union[NumericValueComparator, _Mapping]] = ..., num_examples_version_comparator: _Optional[_Union[NumericValueComparator, _Mapping]] = ..., min_examples_count: _Optional[int] = ..., max_examples_count: _Optional[int] = ..., description: _Optional[str] = ...) -> None: ...

class FixedShape(_message.Message):
    __slots__ = ("dim",)
    class Dim(_message.Message):
        __slots__ = ("size", "name")
        SIZE_FIELD_NUMBER: _ClassVar[int]
        NAME_FIELD_NUMBER: _ClassVar[int]
        size: int
        name: str
        def __init__(self, size: _Optional[int] = ..., name: _Optional[str] = ...) -> None: ...
    DIM_FIELD_NUMBER: _ClassVar[int]
    dim: _containers.RepeatedCompositeFieldContainer[FixedShape.Dim]
    def __init__(self, dim: _Optional[_Iterable[_Union[FixedShape.Dim, _Mapping]]] = ...) -> None: ...

class ValueCount(_message.Message):
    __slots__ = ("min", "max")
    MIN_FIELD_NUMBER: _ClassVar[int]
    MAX_FIELD_NUMBER: _ClassVar[int]
    min: int
    max: int
    def __init__(self, min: _Optional[int] = ..., max: _Optional[int] = ...) -> None: ...

class WeightedFeature(_message.Message):
    __slots__ = ("name", "feature", "weight_feature", "lifecycle_stage")
    NAME_FIELD_NUMBER: _ClassVar[int]
    FEATURE_FIELD_NUMBER: _ClassVar[int]
    WEIGHT_FEATURE_FIELD_NUMBER: _ClassVar[int]
    LIFECYCLE_STAGE_FIELD_NUMBER: _ClassVar[int]
    name: str
    feature: _path_pb2.Path
    weight_feature: _path_pb2.Path
    lifecycle_stage: LifecycleStage
    def __init__(self, name: _Optional[str] = ..., feature: _Optional[_Union[_path_pb2.Path, _Mapping]] = ..., weight_feature: _Optional[_Union[_path_pb2.Path, _Mapping]] = ..., lifecycle_stage: _Optional[_Union[LifecycleStage, str]] = ...) -> None: ...

class SparseFeature(_message.Message):
    __slots__ = ("name", "deprecated", "lifecycle_stage", "presence", "dense_shape", "index_feature", "is_sorted", "value_feature", "type")
    class IndexFeature(_message.Message):
        __slots__ = ("name",)
        NAME_FIELD_NUMBER: _ClassVar[int]
        name: str
        def __init__(self, name: _Optional[str] = ...) -> None: ...
    class ValueFeature(_message.Message):
        __slots__ = ("name",)
        NAME_FIELD_NUMBER: _ClassVar[int]
        name: str
        def __init__(self, name: _Optional[str] = ...) -> None: ...
    NAME_FIELD_NUMBER: _ClassVar[int]
    DEPRECATED_FIELD_NUMBER: _ClassVar[int]
    LIFECYCLE_STAGE_FIELD_NUMBER: _ClassVar[int]
    PRESENCE_FIELD_NUMBER: _ClassVar[int]
    DENSE_SHAPE_FIELD_NUMBER: _ClassVar[int]
    INDEX_FEATURE_FIELD_NUMBER: _ClassVar[int]
    IS_SORTED_FIELD_NUMBER: _ClassVar[int]
    VALUE_FEATURE_FIELD_NUMBER: _ClassVar[int]
    TYPE_FIELD_NUMBER: _ClassVar[int]
    name: str
    deprecated: bool
    lifecycle_stage: LifecycleStage
    presence: FeaturePresence
    dense_shape: FixedShape
    index_feature: _containers.RepeatedCompositeFieldContainer[SparseFeature.IndexFeature]
    is_sorted: bool
    value_feature: SparseFeature.ValueFeature
    type: FeatureType
    def __init__(self, name: _Optional[str] = ..., deprecated: bool = ..., lifecycle_stage: _Optional[_Union[LifecycleStage, str]] = ..., presence: _Optional[_Union[FeaturePresence, _Mapping]] = ..., dense_shape: _Optional[_Union[FixedShape, _Mapping]] = ..., index_feature: _Optional[_Iterable[_Union[SparseFeature.IndexFeature, _Mapping]]] = ..., is_sorted: bool = ..., value_feature: _Optional[_Union[SparseFeature.ValueFeature, _Mapping]] = ..., type: _Optional[_Union[FeatureType, str]] = ...) -> None: ...

class DistributionConstraints(_message.Message):
    __slots__ = ("min_domain_mass",)
    MIN_DOMAIN_MASS_FIELD_NUMBER: _ClassVar[int]
    min_domain_mass: float
    def __init__(self, min_domain_mass: _Optional[float] = ...) -> None: ...

class FeatureCoverageConstraints(_message.Message):
    __slots__ = ("min_coverage", "min_avg_token_length", "excluded_string_tokens", "excluded_int_tokens", "oov_string_tokens")
    MIN_COVERAGE_FIELD_NUMBER: _ClassVar[int]
    MIN_AVG_TOKEN_LENGTH_FIELD_NUMBER: _ClassVar[int]
    EXCLUDED_STRING_TOKENS_FIELD_NUMBER: _ClassVar[int]
    EXCLUDED_INT_TOKENS_FIELD_NUMBER: _ClassVar[int]
    OOV_STRING_TOKENS_FIELD_NUMBER: _ClassVar[int]
    min_coverage: float
    min_avg_token_length: float
    excluded_string_tokens: _containers.RepeatedScalarFieldContainer[str]
    excluded_int_tokens: _containers.RepeatedScalarFieldContainer[int]
    oov_string_tokens: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, min_coverage: _Optional[float] = ..., min_avg_token_length: _Optional[float] = ..., excluded_string_tokens: _Optional[_Iterable[str]] = ..., excluded_int_tokens: _Optional[_Iterable[int]] = ..., oov_string_tokens: _Optional[_Iterable[str]] = ...) -> None: ...

class SequenceValueConstraints(_message.Message):
    __slots__ = ("int_value", "string_value", "min_per_sequence", "max_per_sequence", "min_fraction_of_sequences", "max_fraction_of_sequences")
    INT_VALUE_FIELD_NUMBER: _ClassVar[int]
    STRING_VALUE_FIELD_NUMBER: _ClassVar[int]
    MIN_PER_SEQUENCE_FIELD_NUMBER: _ClassVar[int]
    MAX_PER_SEQUENCE_FIELD_NUMBER: _ClassVar[int]
    MIN_FRACTION_OF_SEQUENCES_FIELD_NUMBER: _ClassVar[int]
    MAX_FRACTION_OF_SEQUENCES_FIELD_NUMBER: _ClassVar[int]
    int_value: int
    string_value: str
    min_per_sequence: int
    max_per_sequence: int
    min_fraction_of_sequences: float
    max_fraction_of_sequences: float
    def __init__(self, int_value: _Optional[int] = ..., string_value: _Optional[str] = ..., min_per_sequence: _Optional[int] = ..., max_per_sequence: _Optional[int] = ..., min_fraction_of_sequences: _Optional[float] = ..., max_fraction_of_sequences: _Optional[float] = ...) -> None: ...

class SequenceLengthConstraints(_message.Message):
    __slots__ = ("excluded_int_value", "excluded_string_value", "min_sequence_length", "max_sequence_length")
    EXCLUDED_INT_VALUE_FIELD_NUMBER: _ClassVar[int]
    EXCLUDED_STRING_VALUE_FIELD_NUMBER: _ClassVar[int]
    MIN_SEQUENCE_LENGTH_FIELD_NUMBER: _ClassVar[int]
    MAX_SEQUENCE_LENGTH_FIELD_NUMBER: _ClassVar[int]
    excluded_int_value: _containers.RepeatedScalarFieldContainer[int]
    excluded_string_value: _containers.RepeatedScalarFieldContainer[str]
    min_sequence_length: int
    max_sequence_length: int
    def __init__(self, excluded_int_value: _Optional[_Iterable[int]] = ..., excluded_string_value: _Optional[_Iterable[str]] = ..., min_sequence_length: _Optional[int] = ..., max_sequence_length: _Optional[int] = ...) -> None: ...

class IntDomain(_message.Message):
    __slots__ = ("name", "min", "max", "is_categorical")
    NAME_FIELD_NUMBER: _ClassVar[int]
    MIN_FIELD_NUMBER: _ClassVar[int]
    MAX_FIELD_NUMBER: _ClassVar[int]
    IS_CATEGORICAL_FIELD_NUMBER: _ClassVar[int]
    name: str
    min: int
    max: int
    is_categorical: bool
    def __init__(self, name: _Optional[str] = ..., min: _Optional[int] = ..., max: _Optional[int] = ..., is_categorical: bool = ...) -> None: ...

class FloatDomain(_message.Message):
    __slots__ = ("name", "min", "max", "disallow_nan", "disallow_inf", "is_embedding", "is_categorical", "embedding_dim", "embedding_type")
    NAME_FIELD_NUMBER: _ClassVar[int]
    MIN_FIELD_NUMBER: _ClassVar[int]
    MAX_FIELD_NUMBER: _ClassVar[int]
    DISALLOW_NAN_FIELD_NUMBER: _ClassVar[int]
    DISALLOW_INF_FIELD_NUMBER: _ClassVar[int]
    IS_EMBEDDING_FIELD_NUMBER: _ClassVar[int]
    IS_CATEGORICAL_FIELD_NUMBER: _ClassVar[int]
    EMBEDDING_DIM_FIELD_NUMBER: _ClassVar[int]
    EMBEDDING_TYPE_FIELD_NUMBER: _ClassVar[int]
    name: str
    min: float
    max: float
    disallow_nan: bool
    disallow_inf: bool
    is_embedding: bool
    is_categorical: bool
    embedding_dim: int
    embedding_type: str
    def __init__(self, name: _Optional[str] = ..., min: _Optional[float] = ..., max: _Optional[float] = ..., disallow_nan: bool = ..., disallow_inf: bool = ..., is_embedding: bool = ..., is_categorical: bool = ..., embedding_dim: _Optional[int] = ..., embedding_type: _Optional[str] = ...) -> None: ...

class StructDomain(_message.Message):
    __slots__ = ("feature", "sparse_feature")
    FEATURE_FIELD_NUMBER: _ClassVar[int]
    SPARSE_FEATURE_FIELD_NUMBER: _ClassVar[int]
    feature: _containers.RepeatedCompositeFieldContainer[Feature]
    sparse_feature: _containers.RepeatedCompositeFieldContainer[SparseFeature]
    def __init__(self, feature: _Optional[_Iterable[_Union[Feature, _Mapping]]] = ..., sparse_feature: _Optional[_Iterable[_Union[SparseFeature, _Mapping]]] = ...) -> None: ...

class StringDomain(_message.Message):
    __slots__ = ("name", "value", "is_categorical")
    class Categorical(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        CATEGORICAL_UNSPECIFIED: _ClassVar[StringDomain.Categorical]
        CATEGORICAL_YES: _ClassVar[StringDomain.Categorical]
        CATEGORICAL_NO: _ClassVar[StringDomain.Categorical]
    CATEGORICAL_UNSPECIFIED: StringDomain.Categorical
    CATEGORICAL_YES: StringDomain.Categorical
    CATEGORICAL_NO: StringDomain.Categorical
    NAME_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    IS_CATEGORICAL_FIELD_NUMBER: _ClassVar[int]
    name: str
    value: _containers.RepeatedScalarFieldContainer[str]
    is_categorical: StringDomain.Categorical
    def __init__(self, name: _Optional[str] = ..., value: _Optional[_Iterable[str]] = ..., is_categorical: _Optional[_Union[StringDomain.Categorical, str]] = ...) -> None: ...

class BoolDomain(_message.Message):
    __slots__ = ("name", "true_value", "false_value")
    NAME_FIELD_NUMBER: _ClassVar[int]
    TRUE_VALUE_FIELD_NUMBER: _ClassVar[int]
    FALSE_VALUE_FIELD_NUMBER: _ClassVar[int]
    name: str
    true_value: str
    false_value: str
    def __init__(self, name: _Optional[str] = ..., true_value: _Optional[str] = ..., false_value: _Optional[str] = ...) -> None: ...

class NaturalLanguageDomain(_message.Message):
    __slots__ = ("vocabulary", "coverage", "token_constraints", "sequence_length_constraints")
    VOCABULARY_FIELD_NUMBER: _ClassVar[int]
    COVERAGE_FIELD_NUMBER: _ClassVar[int]
    TOKEN_CONSTRAINTS_FIELD_NUMBER: _ClassVar[int]
    SEQUENCE_LENGTH_CONSTRAINTS_FIELD_NUMBER: _ClassVar[int]
    vocabulary: str
    coverage: FeatureCoverageConstraints
    token_constraints: _containers.RepeatedCompositeFieldContainer[SequenceValueConstraints]
    sequence_length_constraints: SequenceLengthConstraints
    def __init__(self, vocabulary: _Optional[str] = ..., coverage: _Optional[_Union[FeatureCoverageConstraints, _Mapping]] = ..., token_constraints: _Optional[_Iterable[_Union[SequenceValueConstraints, _Mapping]]] = ..., sequence_length_constraints: _Optional[_Union[SequenceLengthConstraints, _Mapping]] = ...) -> None: ...

class ImageDomain(_message.Message):
    __slots__ = ("minimum_supported_image_fraction", "max_image_byte_size")
    MINIMUM_SUPPORTED_IMAGE_FRACTION_FIELD_NUMBER: _ClassVar[int]
    MAX_IMAGE_BYTE_SIZE_FIELD_NUMBER: _ClassVar[int]
    minimum_supported_image_fraction: float
    max_image_byte_size: int
    def __init__(self, minimum_supported_image_fraction: _Optional[float] = ..., max_image_byte_size: _Optional[int] = ...) -> None: ...

class AudioDomain(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class VideoDomain(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class ContentChunkDomain(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class MIDDomain(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class URLDomain(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class TimeDomain(_message.Message):
    __slots__ = ("string_format", "integer_format")
    class IntegerTimeFormat(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        FORMAT_UNKNOWN: _ClassVar[TimeDomain.IntegerTimeFormat]
        UNIX_DAYS: _ClassVar[TimeDomain.IntegerTimeFormat]
        UNIX_SECONDS: _ClassVar[TimeDomain.IntegerTimeFormat]
        UNIX_MILLISECONDS: _ClassVar[TimeDomain.IntegerTimeFormat]
        UNIX_MICROSECONDS: _ClassVar[TimeDomain.IntegerTimeFormat]
        UNIX_NANOSECONDS: _ClassVar[TimeDomain.IntegerTimeFormat]
    FORMAT_UNKNOWN: TimeDomain.IntegerTimeFormat
    UNIX_DAYS: TimeDomain.IntegerTimeFormat
    UNIX_SECONDS: TimeDomain.IntegerTimeFormat
    UNIX_MILLISECONDS: TimeDomain.IntegerTimeFormat
    UNIX_MICROSECONDS: TimeDomain.IntegerTimeFormat
    UNIX_NANOSECONDS: TimeDomain.IntegerTimeFormat
    STRING_FORMAT_FIELD_NUMBER: _ClassVar[int]
    INTEGER_FORMAT_FIELD_NUMBER: _ClassVar[int]
    string_format: str
    integer_format: TimeDomain.IntegerTimeFormat
    def __init__(self, string_format: _Optional[str] = ..., integer_format: _Optional[_Union[TimeDomain.IntegerTimeFormat, str]] = ...) -> None: ...

class TimeOfDayDomain(_message.Message):
    __slots__ = ("string_format", "integer_format")
    class IntegerTimeOfDayFormat(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        FORMAT_UNKNOWN: _ClassVar[TimeOfDayDomain.IntegerTimeOfDayFormat]
        PACKED_64_NANOS: _ClassVar[TimeOfDayDomain.IntegerTimeOfDayFormat]
    FORMAT_UNKNOWN: TimeOfDayDomain.IntegerTimeOfDayFormat
    PACKED_64_NANOS: TimeOfDayDomain.IntegerTimeOfDayFormat
    STRING_FORMAT_FIELD_NUMBER: _ClassVar[int]
    INTEGER_FORMAT_FIELD_NUMBER: _ClassVar[int]
    string_format: str
    integer_format: TimeOfDayDomain.IntegerTimeOfDayFormat
    def __init__(self, string_format: _Optional[str] = ..., integer_format: _Optional[_Union[TimeOfDayDomain.IntegerTimeOfDayFormat, str]] = ...) -> None: ...

class FeaturePresence(_message.Message):
    __slots__ = ("min_fraction", "min_count")
    MIN_FRACTION_FIELD_NUMBER: _ClassVar[int]
    MIN_COUNT_FIELD_NUMBER: _ClassVar[int]
    min_fraction: float
    min_count: int
    def __init__(self, min_fraction: _Optional[float] = ..., min_count: _Optional[int] = ...) -> None: ...

class FeaturePresenceWithinGroup(_message.Message):
    __slots__ = ("required",)
    REQUIRED_FIELD_NUMBER: _ClassVar[int]
    required: bool
    def __init__(self, required: bool = ...) -> None: ...

class InfinityNorm(_message.Message):
    __slots__ = ("threshold",)
    THRESHOLD_FIELD_NUMBER: _ClassVar[int]
    threshold: float
    def __init__(self, threshold: _Optional[float] = ...) -> None: ...

class HistogramSelection(_message.Message):
    __slots__ = ("type",)
    class Type(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        DEFAULT: _ClassVar[HistogramSelection.Type]
        QUANTILES: _ClassVar[HistogramSelection.Type]
        STANDARD: _ClassVar[HistogramSelection.Type]
    DEFAULT: HistogramSelection.Type
    QUANTILES: HistogramSelection.Type
    STANDARD: HistogramSelection.Type
    TYPE_FIELD_NUMBER: _ClassVar[int]
    type: HistogramSelection.Type
    def __init__(self, type: _Optional[_Union[HistogramSelection.Type, str]] = ...) -> None: ...

class JensenShannonDivergence(_message.Message):
    __slots__ = ("threshold", "source")
    THRESHOLD_FIELD_NUMBER: _ClassVar[int]
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    threshold: float
    source: HistogramSelection
    def __init__(self, threshold: _Optional[float] = ..., source: _Optional[_Union[HistogramSelection, _Mapping]] = ...) -> None: ...

class NormalizedAbsoluteDifference(_message.Message):
    __slots__ = ("threshold",)
    THRESHOLD_FIELD_NUMBER: _ClassVar[int]
    threshold: float
    def __init__(self, threshold: _Optional[float] = ...) -> None: ...

class DistanceLimit(_message.Message):
    __slots__ = ("threshold",)
    THRESHOLD_FIELD_NUMBER: _ClassVar[int]
    threshold: float
    def __init__(self, threshold: _Optional[float] = ...) -> None: ...

class FeatureComparator(_message.Message):
    __slots__ = ("infinity_norm", "jensen_shannon_divergence", "normalized_abs_difference", "kolmogorov_smirnov", "population_stability", "missing_share", "mean_change")
    INFINITY_NORM_FIELD_NUMBER: _ClassVar[int]
    JENSEN_SHANNON_DIVERGENCE_FIELD_NUMBER: _ClassVar[int]
    NORMALIZED_ABS_DIFFERENCE_FIELD_NUMBER: _ClassVar[int]
    KOLMOGOROV_SMIRNOV_FIELD_NUMBER: _ClassVar[int]
    POPULATION_STABILITY_FIELD_NUMBER: _ClassVar[int]
    MISSING_SHARE_FIELD_NUMBER: _ClassVar[int]
    MEAN_CHANGE_FIELD_NUMBER: _ClassVar[int]
    infinity_norm: InfinityNorm
    jensen_shannon_divergence: JensenShannonDivergence
    normalized_abs_difference: NormalizedAbsoluteDifference
    kolmogorov_smirnov: DistanceLimit
    population_stability: DistanceLimit
    missing_share: DistanceLimit
    mean_change: DistanceLimit
    def __init__(self, infinity_norm: _Optional[_Union[InfinityNorm, _Mapping]] = ..., jensen_shannon_divergence: _Optional[_Union[JensenShannonDivergence, _Mapping]] = ..., normalized_abs_difference: _Optional[_Union[NormalizedAbsoluteDifference, _Mapping]] = ..., kolmogorov_smirnov: _Optional[_Union[DistanceLimit, _Mapping]] = ..., population_stability: _Optional[_Union[DistanceLimit, _Mapping]] = ..., missing_share: _Optional[_Union[DistanceLimit, _Mapping]] = ..., mean_change: _Optional[_Union[DistanceLimit, _Mapping]] = ...) -> None: ...

class UniqueConstraints(_message.Message):
    __slots__ = ("min", "max")
    MIN_FIELD_NUMBER: _ClassVar[int]
    MAX_FIELD_NUMBER: _ClassVar[int]
    min: int
    max: int
    def __init__(self, min: _Optional[int] = ..., max: _Optional[int] = ...) -> None: ...

class TensorRepresentation(_message.Message):
    __slots__ = ("dense_tensor", "varlen_sparse_tensor", "sparse_tensor", "ragged_tensor")
    class RowPartitionDType(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        UNSPECIFIED: _ClassVar[TensorRepresentation.RowPartitionDType]
        INT64: _ClassVar[TensorRepresentation.RowPartitionDType]
        INT32: _ClassVar[TensorRepresentation.RowPartitionDType]
    UNSPECIFIED: TensorRepresentation.RowPartitionDType
    INT64: TensorRepresentation.RowPartitionDType
    INT32: TensorRepresentation.RowPartitionDType
    class DefaultValue(_message.Message):
        __slots__ = ("float_value", "int_value", "bytes_value", "uint_value")
        FLOAT_VALUE_FIELD_NUMBER: _ClassVar[int]
        INT_VALUE_FIELD_NUMBER: _ClassVar[int]
        BYTES_VALUE_FIELD_NUMBER: _ClassVar[int]
        UINT_VALUE_FIELD_NUMBER: _ClassVar[int]
        float_value: float
        int_value: int
        bytes_value: bytes
        uint_value: int
        def __init__(self, float_value: _Optional[float] = ..., int_value: _Optional[int] = ..., bytes_value: _Optional[bytes] = ..., uint_value: _Optional[int] = ...) -> None: ...
    class DenseTensor(_message.Message):
        __slots__ = ("column_name", "shape", "default_value")
        COLUMN_NAME_FIELD_NUMBER: _ClassVar[int]
        SHAPE_FIELD_NUMBER: _ClassVar[int]
        DEFAULT_VALUE_FIELD_NUMBER: _ClassVar[int]
        column_name: str
        shape: FixedShape
        default_value: TensorRepresentation.DefaultValue
        def __init__(self, column_name: _Optional[str] = ..., shape: _Optional[_Union[FixedShape, _Mapping]] = ..., default_value: _Optional[_Union[TensorRepresentation.DefaultValue, _Mapping]] = ...) -> None: ...
    class VarLenSparseTensor(_message.Message):
        __slots__ = ("column_name",)
        COLUMN_NAME_FIELD_NUMBER: _ClassVar[int]
        column_name: str
        def __init__(self, column_name: _Optional[str] = ...) -> None: ...
    class SparseTensor(_message.Message):
        __slots__ = ("dense_shape", "index_column_names", "value_column_name", "already_sorted")
        DENSE_SHAPE_FIELD_NUMBER: _ClassVar[int]
        INDEX_COLUMN_NAMES_FIELD_NUMBER: _ClassVar[int]
        VALUE_COLUMN_NAME_FIELD_NUMBER: _ClassVar[int]
        ALREADY_SORTED_FIELD_NUMBER: _ClassVar[int]
        dense_shape: FixedShape
        index_column_names: _containers.RepeatedScalarFieldContainer[str]
        value_column_name: str
        already_sorted: bool
        def __init__(self, dense_shape: _Optional[_Union[FixedShape, _Mapping]] = ..., index_column_names: _Optional[_Iterable[str]] = ..., value_column_name: _Optional[str] = ..., already_sorted: bool = ...) -> None: ...
    class RaggedTensor(_message.Message):
        __slots__ = ("feature_path", "partition", "row_partition_dtype")
        class Partition(_message.Message):
            __slots__ = ("uniform_row_length", "row_length")
            UNIFORM_ROW_LENGTH_FIELD_NUMBER: _ClassVar[int]
            ROW_LENGTH_FIELD_NUMBER: _ClassVar[int]
            uniform_row_length: int
            row_length: str
            def __init__(self, uniform_row_length: _Optional[int] = ..., row_length: _Optional[str] = ...) -> None: ...
        FEATURE_PATH_FIELD_NUMBER: _ClassVar[int]
        PARTITION_FIELD_NUMBER: _ClassVar[int]
        ROW_PARTITION_DTYPE_FIELD_NUMBER: _ClassVar[int]
        feature_path: _path_pb2.Path
        partition: _containers.RepeatedCompositeFieldContainer[TensorRepresentation.RaggedTensor.Partition]
        row_partition_dtype: TensorRepresentation.RowPartitionDType
        def __init__(self, feature_path: _Optional[_Union[_path_pb2.Path, _Mapping]] = ..., partition: _Optional[_Iterable[_Union[TensorRepresentation.RaggedTensor.Partition, _Mapping]]] = ..., row_partition_dtype: _Optional[_Union[TensorRepresentation.RowPartitionDType, str]] = ...) -> None: ...
    DENSE_TENSOR_FIELD_NUMBER: _ClassVar[int]
    VARLEN_SPARSE_TENSOR_FIELD_NUMBER: _ClassVar[int]
    SPARSE_TENSOR_FIELD_NUMBER: _ClassVar[int]
    RAGGED_TENSOR_FIELD_NUMBER: _ClassVar[int]
    dense_tensor: TensorRepresentation.DenseTensor
    varlen_sparse_tensor: TensorRepresentation.VarLenSparseTensor
    sparse_tensor: TensorRepresentation.SparseTensor
    ragged_tensor: TensorRepresentation.RaggedTensor
    def __init__(self, dense_tensor: _Optional[_Union[TensorRepresentation.DenseTensor, _Mapping]] = ..., varlen_sparse_tensor: _Optional[_Union[TensorRepresentation.VarLenSparseTensor, _Mapping]] = ..., sparse_tensor: _Optional[_Union[TensorRepresentation.SparseTensor, _Mapping]] = ..., ragged_tensor: _Optional[_Union[TensorRepresentation.RaggedTensor, _Mapping]] = ...) -> None: ...

class TensorRepresentationGroup(_message.Message):
    __slots__ = ("tensor_representation",)
    class TensorRepresentationEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: TensorRepresentation
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[TensorRepresentation, _Mapping]] = ...) -> None: ...
    TENSOR_REPRESENTATION_FIELD_NUMBER: _ClassVar[int]
    tensor_representation: _containers.MessageMap[str, TensorRepresentation]
    def __init__(self, tensor_representation: _Optional[_Mapping[str, TensorRepresentation]] = ...) -> None: ...

class SequenceMetadata(_message.Message):
    __slots__ = ("sequential_status", "joint_group", "sequence_truncation_limit")
    class SequentialStatus(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        SEQUENTIAL_UNSPECIFIED: _ClassVar[SequenceMetadata.SequentialStatus]
        SEQUENTIAL_YES: _ClassVar[SequenceMetadata.SequentialStatus]
        SEQUENTIAL_NO: _ClassVar[SequenceMetadata.SequentialStatus]
    SEQUENTIAL_UNSPECIFIED: SequenceMetadata.SequentialStatus
    SEQUENTIAL_YES: SequenceMetadata.SequentialStatus
    SEQUENTIAL_NO: SequenceMetadata.SequentialStatus
    SEQUENTIAL_STATUS_FIELD_NUMBER: _ClassVar[int]
    JOINT_GROUP_FIELD_NUMBER: _ClassVar[int]
    SEQUENCE_TRUNCATION_LIMIT_FIELD_NUMBER: _ClassVar[int]
    sequential_status: SequenceMetadata.SequentialStatus
    joint_group: str
    sequence_truncation_limit: int
    def __init__(self, sequential_status: _Optional[_Union[SequenceMetadata.SequentialStatus, str]] = ..., joint_group: _Optional[str] = ..., sequence_truncation_limit: _Optional[int] = ...) -> None: ...

class RowRule(_message.Message):
    __slots__ = ("name", "sql", "where", "min_fraction", "severity", "description")
    NAME_FIELD_NUMBER: _ClassVar[int]
    SQL_FIELD_NUMBER: _ClassVar[int]
    WHERE_FIELD_NUMBER: _ClassVar[int]
    MIN_FRACTION_FIELD_NUMBER: _ClassVar[int]
    SEVERITY_FIELD_NUMBER: _ClassVar[int]
    DESCRIPTION_FIELD_NUMBER: _ClassVar[int]
    name: str
    sql: str
    where: str
    min_fraction: float
    severity: Severity
    description: str
    def __init__(self, name: _Optional[str] = ..., sql: _Optional[str] = ..., where: _Optional[str] = ..., min_fraction: _Optional[float] = ..., severity: _Optional[_Union[Severity, str]] = ..., description: _Optional[str] = ...) -> None: ...

class UniqueKey(_message.Message):
    __slots__ = ("name", "column", "min_fraction", "severity", "description")
    NAME_FIELD_NUMBER: _ClassVar[int]
    COLUMN_FIELD_NUMBER: _ClassVar[int]
    MIN_FRACTION_FIELD_NUMBER: _ClassVar[int]
    SEVERITY_FIELD_NUMBER: _ClassVar[int]
    DESCRIPTION_FIELD_NUMBER: _ClassVar[int]
    name: str
    column: _containers.RepeatedScalarFieldContainer[str]
    min_fraction: float
    severity: Severity
    description: str
    def __init__(self, name: _Optional[str] = ..., column: _Optional[_Iterable[str]] = ..., min_fraction: _Optional[float] = ..., severity: _Optional[_Union[Severity, str]] = ..., description: _Optional[str] = ...) -> None: ...

class ForeignKey(_message.Message):
    __slots__ = ("name", "column", "reference", "reference_column", "min_fraction", "severity", "description")
    NAME_FIELD_NUMBER: _ClassVar[int]
    COLUMN_FIELD_NUMBER: _ClassVar[int]
    REFERENCE_FIELD_NUMBER: _ClassVar[int]
    REFERENCE_COLUMN_FIELD_NUMBER: _ClassVar[int]
    MIN_FRACTION_FIELD_NUMBER: _ClassVar[int]
    SEVERITY_FIELD_NUMBER: _ClassVar[int]
    DESCRIPTION_FIELD_NUMBER: _ClassVar[int]
    name: str
    column: _containers.RepeatedScalarFieldContainer[str]
    reference: str
    reference_column: _containers.RepeatedScalarFieldContainer[str]
    min_fraction: float
    severity: Severity
    description: str
    def __init__(self, name: _Optional[str] = ..., column: _Optional[_Iterable[str]] = ..., reference: _Optional[str] = ..., reference_column: _Optional[_Iterable[str]] = ..., min_fraction: _Optional[float] = ..., severity: _Optional[_Union[Severity, str]] = ..., description: _Optional[str] = ...) -> None: ...

class StringConstraints(_message.Message):
    __slots__ = ("pattern", "min_length", "max_length")
    PATTERN_FIELD_NUMBER: _ClassVar[int]
    MIN_LENGTH_FIELD_NUMBER: _ClassVar[int]
    MAX_LENGTH_FIELD_NUMBER: _ClassVar[int]
    pattern: str
    min_length: int
    max_length: int
    def __init__(self, pattern: _Optional[str] = ..., min_length: _Optional[int] = ..., max_length: _Optional[int] = ...) -> None: ...

class TimeConstraints(_message.Message):
    __slots__ = ("min", "max", "max_ahead", "max_age")
    MIN_FIELD_NUMBER: _ClassVar[int]
    MAX_FIELD_NUMBER: _ClassVar[int]
    MAX_AHEAD_FIELD_NUMBER: _ClassVar[int]
    MAX_AGE_FIELD_NUMBER: _ClassVar[int]
    min: str
    max: str
    max_ahead: str
    max_age: str
    def __init__(self, min: _Optional[str] = ..., max: _Optional[str] = ..., max_ahead: _Optional[str] = ..., max_age: _Optional[str] = ...) -> None: ...

class StatisticConstraints(_message.Message):
    __slots__ = ("statistic", "quantile", "min", "max")
    class Statistic(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        STATISTIC_UNSPECIFIED: _ClassVar[StatisticConstraints.Statistic]
        MEAN: _ClassVar[StatisticConstraints.Statistic]
        STD_DEV: _ClassVar[StatisticConstraints.Statistic]
        SUM: _ClassVar[StatisticConstraints.Statistic]
        MIN: _ClassVar[StatisticConstraints.Statistic]
        MAX: _ClassVar[StatisticConstraints.Statistic]
        QUANTILE: _ClassVar[StatisticConstraints.Statistic]
    STATISTIC_UNSPECIFIED: StatisticConstraints.Statistic
    MEAN: StatisticConstraints.Statistic
    STD_DEV: StatisticConstraints.Statistic
    SUM: StatisticConstraints.Statistic
    MIN: StatisticConstraints.Statistic
    MAX: StatisticConstraints.Statistic
    QUANTILE: StatisticConstraints.Statistic
    STATISTIC_FIELD_NUMBER: _ClassVar[int]
    QUANTILE_FIELD_NUMBER: _ClassVar[int]
    MIN_FIELD_NUMBER: _ClassVar[int]
    MAX_FIELD_NUMBER: _ClassVar[int]
    statistic: StatisticConstraints.Statistic
    quantile: float
    min: float
    max: float
    def __init__(self, statistic: _Optional[_Union[StatisticConstraints.Statistic, str]] = ..., quantile: _Optional[float] = ..., min: _Optional[float] = ..., max: _Optional[float] = ...) -> None: ...
