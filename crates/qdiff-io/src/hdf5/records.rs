//! Arrays of records, in which anndata kept its tables before version 0.7.

use rust_hdf5::{
    ByteOrder, DatatypeMessage,
    format::messages::datatype::{CompoundMember, fixed_string_content},
};

use super::{Array, Element, File};
use crate::{Column, Result, allocate};

/// A list of records, read whole.
pub(crate) struct Records {
    name: String,
    bytes: Vec<u8>,
    record_size: usize,
    members: Vec<CompoundMember>,
}

/// One field of every record.
pub(crate) struct Field<'a> {
    records: &'a Records,
    member: &'a CompoundMember,
    /// The number of records, then the sides of the field if it is an array.
    pub(crate) shape: Vec<usize>,
    datatype: &'a DatatypeMessage,
}

impl Array<'_> {
    pub(crate) fn records(&self) -> Result<Records> {
        let DatatypeMessage::Compound { size: size @ 1.., members } = &self.datatype else {
            return Err(self
                .file
                .malformed(&self.name, "is neither a group nor a list of records"));
        };
        let end =
            |it: &CompoundMember| u64::from(it.offset) + u64::from(it.datatype.element_size());
        if members.is_empty() || members.iter().any(|member| end(member) > u64::from(*size)) {
            return Err(self.file.malformed(&self.name, "has fields outside its records"));
        }
        allocate::ensure(self.list_len()?, *size as usize)?;
        Ok(Records {
            name: self.name.clone(),
            bytes: self.handle.read_raw_bytes().map_err(self.file.failure(&self.name))?,
            record_size: *size as usize,
            members: members.clone(),
        })
    }
}

impl Records {
    /// The names of the fields, of which there is at least one.
    pub(crate) fn names(&self) -> Vec<String> {
        self.members.iter().map(|member| member.name.clone()).collect()
    }

    pub(crate) fn field(&self, file: &File, name: &str) -> Result<Field<'_>> {
        let member = self.members.iter().find(|member| member.name == name);
        let member = member.ok_or_else(|| file.malformed(&self.name, format!("has no {name}")))?;
        let mut shape = vec![self.bytes.len() / self.record_size];
        let mut datatype = &member.datatype;
        if let DatatypeMessage::Array { dims, base } = datatype {
            shape.extend(dims.iter().map(|&side| side as usize));
            datatype = base;
        }
        Ok(Field { records: self, member, shape, datatype })
    }
}

impl Field<'_> {
    pub(crate) fn element(&self) -> Element {
        Element::of(self.datatype)
    }

    /// The values, in row-major order.
    pub(crate) fn values(&self, file: &File) -> Result<Column> {
        let size = self.datatype.element_size() as usize;
        let bytes = self.bytes();
        let elements = bytes.chunks_exact(size.max(1));
        let is_little_endian = self.datatype.scalar_byte_order() != Some(ByteOrder::BigEndian);
        let bits = |element: &[u8]| element.iter().rfold(0, |bits, &b| bits << 8 | u64::from(b));
        Ok(match (self.datatype, size) {
            (&DatatypeMessage::FixedString { padding, .. }, 1..) => {
                let content = |it| fixed_string_content(it, padding).unwrap_or(it);
                Column::Text(
                    elements.map(|it| String::from_utf8_lossy(content(it)).into()).collect(),
                )
            }
            (DatatypeMessage::Enum { .. }, 1) => {
                Column::Bool(bytes.iter().map(|&b| b != 0).collect())
            }
            (&DatatypeMessage::FixedPoint { signed, .. }, 1..=8) if is_little_endian => {
                let spare = if signed { 64 - 8 * size } else { 0 };
                Column::Integer(elements.map(|it| (bits(it) << spare) as i64 >> spare).collect())
            }
            (DatatypeMessage::FloatingPoint { .. }, 4) if is_little_endian => {
                Column::Float(elements.map(|it| f32::from_bits(bits(it) as u32).into()).collect())
            }
            (DatatypeMessage::FloatingPoint { .. }, 8) if is_little_endian => {
                Column::Float(elements.map(|it| f64::from_bits(bits(it))).collect())
            }
            _ => {
                let problem = format!("has a field {} of a type not read here", self.member.name);
                return Err(file.malformed(&self.records.name, problem));
            }
        })
    }

    /// Writes the field as an array of its own, with its stored type.
    pub(crate) fn copy_to(&self, file: &File, name: &str) -> Result<()> {
        let builder = file.handle.new_dataset::<u8>().datatype(self.datatype.clone());
        let shape: Vec<_> = self.shape.iter().map(|&side| side as u64).collect();
        let array = builder.shape(shape).create(name);
        array.and_then(|array| array.write_raw_bytes(&self.bytes())).map_err(file.failure(name))
    }

    fn bytes(&self) -> Vec<u8> {
        let (start, len) = (self.member.offset as usize, self.member.datatype.element_size());
        let records = self.records.bytes.chunks_exact(self.records.record_size);
        records.flat_map(|record| &record[start..][..len as usize]).copied().collect()
    }
}
