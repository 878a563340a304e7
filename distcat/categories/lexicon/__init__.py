"""Reading a published version: queries, exports, differences and the report."""
