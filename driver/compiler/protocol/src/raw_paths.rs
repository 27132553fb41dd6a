//! For `#[serde(with = "raw_paths")]` on a field that holds paths. serde refuses one that isn't UTF-8.

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::PathBuf;

use kpipe_formats::source::{Language, Source};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_bytes::ByteBuf;

pub fn serialize<T: HoldsPaths, S: Serializer>(value: &T, to: S) -> Result<S::Ok, S::Error> {
    value.to_raw().serialize(to)
}

pub fn deserialize<'de, T: HoldsPaths, D: Deserializer<'de>>(from: D) -> Result<T, D::Error> {
    T::Raw::deserialize(from).map(T::from_raw)
}

pub trait HoldsPaths {
    type Raw: Serialize + DeserializeOwned;

    fn to_raw(&self) -> Self::Raw;
    fn from_raw(raw: Self::Raw) -> Self;
}

/// Text where it can be, else bytes.
pub struct RawPath(PathBuf);

impl Serialize for RawPath {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match self.0.to_str() {
            Some(text) => to.serialize_str(text),
            None => to.serialize_bytes(self.0.as_os_str().as_bytes()),
        }
    }
}

impl<'de> Deserialize<'de> for RawPath {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let bytes = ByteBuf::deserialize(from)?.into_vec();
        Ok(Self(OsString::from_vec(bytes).into()))
    }
}

impl HoldsPaths for PathBuf {
    type Raw = RawPath;

    fn to_raw(&self) -> RawPath {
        RawPath(self.clone())
    }

    fn from_raw(raw: RawPath) -> Self {
        raw.0
    }
}

impl<T: HoldsPaths> HoldsPaths for Vec<T> {
    type Raw = Vec<T::Raw>;

    fn to_raw(&self) -> Self::Raw {
        self.iter().map(T::to_raw).collect()
    }

    fn from_raw(raw: Self::Raw) -> Self {
        raw.into_iter().map(T::from_raw).collect()
    }
}

impl<T: HoldsPaths> HoldsPaths for Option<T> {
    type Raw = Option<T::Raw>;

    fn to_raw(&self) -> Self::Raw {
        self.as_ref().map(T::to_raw)
    }

    fn from_raw(raw: Self::Raw) -> Self {
        raw.map(T::from_raw)
    }
}

#[derive(Serialize, Deserialize)]
pub struct RawSource {
    name: String,
    files: Vec<RawPath>,
    language: Language,
    flags: Vec<String>,
}

impl HoldsPaths for Source {
    type Raw = RawSource;

    fn to_raw(&self) -> RawSource {
        RawSource {
            name: self.name.clone(),
            files: self.files.to_raw(),
            language: self.language,
            flags: self.flags.clone(),
        }
    }

    fn from_raw(raw: RawSource) -> Self {
        Self {
            name: raw.name,
            files: Vec::from_raw(raw.files),
            language: raw.language,
            flags: raw.flags,
        }
    }
}
