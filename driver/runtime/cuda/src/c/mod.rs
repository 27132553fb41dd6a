//! The exported C interfaces.

#![allow(unsafe_code, non_snake_case)]

mod refusals;
