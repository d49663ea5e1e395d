//! Old names for functions of event2/tag.h.
