//! The last step of `dist.sh`: `finish-binary LINKED SHIPPED` mends what iSH would misread, and strips the symbols.
//!
//! iSH decodes the scalar `fmov Dn, #imm` and `fmov Sn, #imm` wrongly unless the immediate's two low bits are 0.
//! QuickJS then prints October as January. The vector form loads the same low lane, and is decoded correctly.

use std::{
    collections::BTreeMap,
    env,
    error::Error,
    fs,
    io::{self, Write},
};

use object::{
    Architecture, Object, ObjectSection, ObjectSymbol, SectionKind,
    build::elf::Builder,
    read::elf::{ElfFile64, ElfSection64},
};

fn main() -> Result<(), Box<dyn Error>> {
    let [_, linked, shipped] =
        <[_; 3]>::try_from(Vec::from_iter(env::args_os())).map_err(|_| "usage: finish-binary LINKED SHIPPED")?;
    let mut image = fs::read(linked)?;
    if object::File::parse(&*image)?.architecture() == Architecture::Aarch64 {
        writeln!(io::stderr(), "rewrote {} fmov instructions", mend(&mut image)?)?;
    }
    Ok(fs::write(shipped, strip(&image)?)?)
}

fn mend(image: &mut [u8]) -> Result<usize, Box<dyn Error>> {
    let file = ElfFile64::parse(&*image)?;
    let mut patches = Vec::new();
    for section in file.sections().filter(|section| section.kind() == SectionKind::Text) {
        let (start, _) = section.file_range().ok_or("a code section has no bytes")?;
        let found = replacements(section.data()?, &markers(&file, &section));
        patches.extend(found.into_iter().map(|(offset, word)| (start as usize + offset, word)));
    }
    if !file.symbols().any(|symbol| symbol.name().is_ok_and(|name| name.starts_with("$x"))) {
        return Err("the binary has no mapping symbols, so its code cannot be told from data".into());
    }
    patches.iter().for_each(|(at, word)| image[*at..at + 4].copy_from_slice(&word.to_le_bytes()));
    Ok(patches.len())
}

/// The offsets at which code (`true`) or data begins. Assemblers mark them with the symbols `$x` and `$d`.
fn markers(file: &ElfFile64, section: &ElfSection64) -> BTreeMap<usize, bool> {
    let symbols = file.symbols().filter(|symbol| symbol.section_index() == Some(section.index()));
    let marked = symbols.filter_map(|symbol| {
        let is_code = match symbol.name().ok()?.split('.').next()? {
            "$x" => true,
            "$d" => false,
            _ => return None,
        };
        Some(((symbol.address() - section.address()) as usize, is_code))
    });
    // Where both stand at one offset, the data before it was empty.
    marked.fold(BTreeMap::new(), |mut markers, (offset, is_code)| {
        *markers.entry(offset).or_default() |= is_code;
        markers
    })
}

fn replacements(section: &[u8], markers: &BTreeMap<usize, bool>) -> Vec<(usize, u32)> {
    let words = section.as_chunks().0.iter().enumerate().map(|(index, word)| (index * 4, u32::from_le_bytes(*word)));
    let is_code = |offset| markers.range(..=offset).next_back().is_none_or(|(_, is_code)| *is_code);
    words
        .filter_map(|(offset, word)| Some((offset, vector_form(word)?)))
        .filter(|(offset, _)| is_code(*offset))
        .collect()
}

/// `None` for an instruction that iSH reads correctly.
fn vector_form(word: u32) -> Option<u32> {
    let immediate = (word >> 13) & 255;
    let register = word & 31;
    let base = if word & (1 << 22) != 0 { 0x6f00_f400 } else { 0x0f00_f400 };
    (word & 0xffa0_1fe0 == 0x1e20_1000 && immediate & 3 != 0)
        .then_some(base | (immediate >> 5) << 16 | (immediate & 31) << 5 | register)
}

fn strip(image: &[u8]) -> Result<Vec<u8>, object::build::Error> {
    let mut builder = Builder::read(image)?;
    builder.symbols.iter_mut().for_each(|symbol| symbol.delete = true);
    builder
        .sections
        .iter_mut()
        .for_each(|section| section.delete = !section.is_alloc() && *section.name != *b".shstrtab");
    let mut stripped = Vec::new();
    builder.write(&mut stripped).map(|()| stripped)
}

#[cfg(test)]
mod tests {
    use super::*;

    const FMOV_D0_31: u32 = 0x1e67_f000;
    const FMOV_V0_2D_31: u32 = 0x6f01_f7e0;

    #[test]
    fn only_the_misread_immediates_change() {
        let fmov_s3_31 = 0x1e27_f003;
        let fmov_v3_2s_31 = 0x0f01_f7e3;
        let fmov_d0_1 = 0x1e6e_1000;
        let nop = 0xd503_201f;
        assert_eq!(
            [FMOV_D0_31, fmov_s3_31, fmov_d0_1, nop].map(vector_form),
            [Some(FMOV_V0_2D_31), Some(fmov_v3_2s_31), None, None]
        );
    }

    #[test]
    fn data_in_a_code_section_is_left_alone() {
        let section = FMOV_D0_31.to_le_bytes().repeat(3);
        let markers = [(0, true), (4, false), (8, true)].into();
        assert_eq!(replacements(&section, &markers), [(0, FMOV_V0_2D_31), (8, FMOV_V0_2D_31)]);
    }
}
