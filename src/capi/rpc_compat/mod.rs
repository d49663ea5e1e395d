//! The forms that the message macros of event2/rpc.h had in libevent 1.4.
