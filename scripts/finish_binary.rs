//! The last step of `dist.sh`: `finish-binary LINKED SHIPPED` mends what iSH would misread, and strips the symbols.
//!
//! iSH decodes the scalar `fmov Dn, #imm` and `fmov Sn, #imm` wrongly unless the immediate's two low bits are 0.
//! QuickJS then prints October as January. The vector form loads the same low lane, and is decoded correctly.
//!
//! It also gets three instructions wrong that have no such twin. Their sites are reported, for a person to judge.

use std::{
    collections::BTreeMap,
    env,
    error::Error,
    fs,
    io::{self, Write},
};

use object::{
    Architecture, Object, ObjectSection, ObjectSymbol, SectionKind, SymbolKind,
    build::elf::Builder,
    read::elf::{ElfFile64, ElfSection64},
};

/// An instruction that iSH gets wrong for some operands.
struct Suspect {
    name: &'static str,
    /// Each encoding, as a mask and the bits under it.
    forms: &'static [(u32, u32)],
    /// How many the release had that was compared in iSH, where none of them had an effect.
    vetted: usize,
}

const SUSPECTS: [Suspect; 3] = [
    Suspect { name: "ldpsw", forms: &[(0xffc0_0000, 0x68c0_0000), (0xff40_0000, 0x6940_0000)], vetted: 3 },
    Suspect { name: "ushl", forms: &[(0xbf20_fc00, 0x2e20_4400), (0xffe0_fc00, 0x7ee0_4400)], vetted: 14 },
    Suspect { name: "pmull.8h", forms: &[(0xbfe0_fc00, 0x0e20_e000)], vetted: 24 },
];

fn main() -> Result<(), Box<dyn Error>> {
    let [_, linked, shipped] =
        <[_; 3]>::try_from(Vec::from_iter(env::args_os())).map_err(|_| "usage: finish-binary LINKED SHIPPED")?;
    let mut image = fs::read(linked)?;
    if object::File::parse(&*image)?.architecture() == Architecture::Aarch64 {
        writeln!(io::stderr(), "rewrote {} fmov instructions", mend(&mut image)?)?;
        let sites = suspect_sites(&image)?;
        SUSPECTS.iter().try_for_each(|suspect| write!(io::stderr(), "{}", suspect.report(&sites)))?;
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

/// The name of each suspect instruction, with that of the function that holds it.
fn suspect_sites(image: &[u8]) -> Result<Vec<(&'static str, String)>, Box<dyn Error>> {
    let file = ElfFile64::parse(image)?;
    let named = file.symbols().filter(|symbol| symbol.kind() == SymbolKind::Text);
    let functions = BTreeMap::from_iter(named.filter_map(|symbol| Some((symbol.address(), symbol.name().ok()?))));
    let mut sites = Vec::new();
    for section in file.sections().filter(|section| section.kind() == SectionKind::Text) {
        for (offset, word) in instructions(section.data()?, &markers(&file, &section)) {
            if let Some(suspect) = SUSPECTS.iter().find(|suspect| suspect.is(word)) {
                let function = functions.range(..=section.address() + offset as u64).next_back();
                sites.push((suspect.name, function.map_or("(unnamed)", |(_, name)| name).into()));
            }
        }
    }
    Ok(sites)
}

impl Suspect {
    fn is(&self, word: u32) -> bool {
        self.forms.iter().any(|(mask, bits)| word & mask == *bits)
    }

    fn report(&self, sites: &[(&str, String)]) -> String {
        let Self { name, vetted, .. } = self;
        let mut counts = BTreeMap::<&str, usize>::new();
        for (_, function) in sites.iter().filter(|(instruction, _)| instruction == name) {
            *counts.entry(function).or_default() += 1;
        }
        let total: usize = counts.values().sum();
        let headline = match total.saturating_sub(*vetted) {
            0 => format!("{name}: {total} sites, of {vetted} vetted\n"),
            new => format!("warning: {name}: {total} sites, {new} more than were vetted; iSH may get them wrong\n"),
        };
        counts.iter().fold(headline, |report, (function, count)| report + &format!("{count:>5} {function}\n"))
    }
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
    instructions(section, markers).filter_map(|(offset, word)| Some((offset, vector_form(word)?))).collect()
}

/// The words of a section that are code, with their offsets.
fn instructions(section: &[u8], markers: &BTreeMap<usize, bool>) -> impl Iterator<Item = (usize, u32)> {
    let words = section.as_chunks().0.iter().enumerate().map(|(index, word)| (index * 4, u32::from_le_bytes(*word)));
    words.filter(|(offset, _)| markers.range(..=offset).next_back().is_none_or(|(_, is_code)| *is_code))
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
    fn the_suspects_are_told_from_their_neighbours() {
        let cases = [
            (0x6940_0440, Some("ldpsw")),    // ldpsw x0, x1, [x2]
            (0x68c1_0440, Some("ldpsw")),    // ldpsw x0, x1, [x2], #8
            (0x69c1_0440, Some("ldpsw")),    // ldpsw x0, x1, [x2, #8]!
            (0x2940_0440, None),             // ldp w0, w1, [x2]
            (0x6ea2_4420, Some("ushl")),     // ushl v0.4s, v1.4s, v2.4s
            (0x7ee2_4420, Some("ushl")),     // ushl d0, d1, d2
            (0x4ea2_4420, None),             // sshl v0.4s, v1.4s, v2.4s
            (0x0e22_e020, Some("pmull.8h")), // pmull v0.8h, v1.8b, v2.8b
            (0x4e22_e020, Some("pmull.8h")), // pmull2 v0.8h, v1.16b, v2.16b
            (0x0ee2_e020, None),             // pmull v0.1q, v1.1d, v2.1d
        ];
        for (word, name) in cases {
            assert_eq!(SUSPECTS.iter().find(|suspect| suspect.is(word)).map(|suspect| suspect.name), name, "{word:x}");
        }
    }

    #[test]
    fn a_site_beyond_the_vetted_ones_is_a_warning() {
        let sites = vec![("ldpsw", "parse".to_owned()); 4];
        assert_eq!(SUSPECTS[0].report(&sites[..3]), "ldpsw: 3 sites, of 3 vetted\n    3 parse\n");
        assert!(SUSPECTS[0].report(&sites).starts_with("warning: ldpsw: 4 sites, 1 more"));
    }

    #[test]
    fn data_in_a_code_section_is_left_alone() {
        let section = FMOV_D0_31.to_le_bytes().repeat(3);
        let markers = [(0, true), (4, false), (8, true)].into();
        assert_eq!(replacements(&section, &markers), [(0, FMOV_V0_2D_31), (8, FMOV_V0_2D_31)]);
    }
}
