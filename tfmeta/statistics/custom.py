"""The names of the custom statistics that tfmeta writes beside TFDV's. They are stored, so they never change.

Each is written only where it applies.
"""

# The extremes as decimal text, where a double would round them or the feature has no numeric statistics.
MINIMUM = "tfmeta.min"
MAXIMUM = "tfmeta.max"
# The most by which a rank behind the median or a histogram may be off, in values.
RANK_ERROR = "tfmeta.rank_error"
# 1 if the median and the histograms rest on those of merged statistics that had no state.
QUANTILES_ARE_ESTIMATES = "tfmeta.quantiles_are_estimates"
# 1 if `unique` is an estimate, and then the most by which a listed frequency may fall short.
UNIQUE_IS_ESTIMATE = "tfmeta.unique_is_estimate"
FREQUENCY_ERROR = "tfmeta.frequency_error"
# Nulls inside lists, which the counts of values leave out.
NULL_VALUES = "tfmeta.null_values"
# Rows in which the feature was there but could not be typed. They count as neither present nor missing.
UNREADABLE_ROWS = "tfmeta.unreadable_rows"
# 1 if the column has Arrow's null type, which fits any feature although it is stored as STRING.
UNTYPED = "tfmeta.untyped"
# 1 if no type fitted the cells of a text file, so that arrays and objects in them were kept as their JSON text.
JSON_TEXT = "tfmeta.json_text"
# The other types, and the other list depths, that the column has in part of the data, with their rows.
OTHER_TYPES = "tfmeta.other_types"
OTHER_DEPTHS = "tfmeta.other_depths"
# 1 if the column's values differ in dtype or in levels of lists between parts of the data, so no tensor can hold all.
MIXED_LAYOUTS = "tfmeta.mixed_layouts"
# What the numbers of a date, time or duration count: "day", "s", "ms", "us" or "ns". Absent for plain numbers, and
# from files that TFDV or tfmeta's first release wrote.
UNIT = "tfmeta.unit"
# The rows by the logical type that they are stored in, if any are. Other rows go by their type, such as INT.
LOGICAL_TYPES = "tfmeta.logical_types"
# The coarser units that the column has in part of the data, with their rows. Their values were converted.
OTHER_UNITS = "tfmeta.other_units"
# 1 if the INT column is of decimals without a fraction, which fit a FLOAT feature too.
WHOLE_DECIMALS = "tfmeta.whole_decimals"
# The shapes of a fixed-shape tensor column, as in "4,4,3", with their rows.
TENSOR_SHAPES = "tfmeta.tensor_shapes"
# Rows of the data set that could not be parsed. A data set has no custom statistics, so each top feature has it.
MALFORMED_ROWS = "tfmeta.malformed_rows"
# 1 if the schema marked the feature sensitive, so that only its counts are here, and no state.
SENSITIVE = "tfmeta.sensitive"
# The measures that merge, as text. statistics_state.proto describes it.
STATE = "tfmeta.state"

# TFDV's own: the data set that is judged, and the labels that stand for values which it does not store.
ALL_EXAMPLES = "All Examples"
NOT_UTF8 = "__BYTES_VALUE__"
TOO_LONG = "__LARGE_BYTES__"
# The NaturalLanguageStatistics of a feature, packed in an Any.
LANGUAGE = "nl_statistics"
# The count of each format of an image feature.
IMAGE_FORMATS = "image_format_histogram"
# For a sparse or weighted feature: the rows that lack a partner, and its least and greatest difference in length.
STORED_AS = {
    "index": ("missing_index", "min_length_diff", "max_length_diff"),
    "weight": ("missing_weight", "min_weight_length_diff", "max_weight_length_diff"),
}
