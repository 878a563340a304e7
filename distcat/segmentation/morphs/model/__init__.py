"""The numeric code of morph segmentation."""
