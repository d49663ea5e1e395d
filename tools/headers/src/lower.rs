//! Reduces one header's items, for one ABI, to the plain Rust that cbindgen reads best: no
//! `cfg`, wrapper, generic or private alias is left, and every type has its C name.

use std::collections::HashMap;

use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::fold::{self, Fold};
use syn::{Attribute, Expr, GenericArgument, Generics, Ident, Item, Lit, PatIdent, PathArguments};
use syn::{PathSegment, Type, Visibility, parse_quote};

use crate::Result;
use crate::names::{Names, family};
use crate::source::{Abi, Located, Module, PLATFORM_FLAGS, Sources, documentation_line};

/// The Rust types that cbindgen knows, apart from those named `c_*`.
const PRIMITIVES: &str = "bool f32 f64 i8 i16 i32 i64 u8 u16 u32 u64 usize size_t RawFd";
/// Wrappers that have the layout of what they wrap.
const TRANSPARENT: [&str; 5] = ["Option", "Cell", "UnsafeCell", "MaybeUninit", "ManuallyDrop"];
const POINTERS: [&str; 3] = ["NonNull", "Shared", "AtomicPtr"];

#[derive(PartialEq)]
pub struct Declaration {
    pub name: String,
    pub rust: String,
}

pub struct Lowering<'a> {
    module: &'a Module,
    sources: &'a Sources,
    names: &'a Names,
    abi: Abi,
    /// Stand-in identifiers, with the C text that cbindgen is to rename each to.
    spellings: &'a mut HashMap<String, String>,
    /// The generic parameters of the alias that is being expanded.
    arguments: HashMap<Ident, Type>,
    problem: Option<String>,
}

impl<'a> Lowering<'a> {
    pub fn run(
        module: &'a Module,
        sources: &'a Sources,
        names: &'a Names,
        abi: Abi,
        spellings: &'a mut HashMap<String, String>,
    ) -> Result<Vec<Declaration>> {
        let (arguments, problem) = Default::default();
        let mut lowering = Self { module, sources, names, abi, spellings, arguments, problem };
        let mut declarations = Vec::new();
        for located in module.items.iter().filter(|each| abi.enables(&each.outer)) {
            declarations.extend(lowering.declare(&located.item).map(
                |Declaration { name, rust }| Declaration {
                    name,
                    rust: platform_condition(located) + &rust,
                },
            ));
            if let Some(problem) = lowering.problem {
                return Err(format!("{}: {problem}", located.file.display()).into());
            }
        }
        Ok(declarations)
    }

    fn declare(&mut self, item: &Item) -> Option<Declaration> {
        let (name, attributes, rust) = match item {
            Item::Fn(function) if self.is_public(&function.vis, &function.attrs) => {
                // A naked function jumps to a C variadic, whose prototype is in a fragment.
                if !has(&function.attrs, "no_mangle") || has(&function.attrs, "naked") {
                    return None;
                }
                let signature = self.fold_signature(function.sig.clone());
                let syn::Signature { ident, inputs, output, .. } = signature;
                let rust = quote!(#[no_mangle] pub extern "C" fn #ident(#inputs) #output {});
                (ident, &function.attrs, rust)
            }
            Item::Const(constant) if self.is_public(&constant.vis, &constant.attrs) => {
                let name = constant.ident.clone();
                if self.sources.written_by_hand(&name.to_string()) {
                    return None;
                }
                let value = self.fold_expr((*constant.expr).clone());
                let rust = quote!(pub const #name: c_int = #value;);
                (name, &constant.attrs, rust)
            }
            Item::Type(alias) if self.is_public(&alias.vis, &alias.attrs) => {
                let name = self.name_to_define("", &alias.ident)?;
                let Type::BareFn(callback) = self.fold_type((*alias.ty).clone()) else {
                    return None;
                };
                let rust = quote!(pub type #name = #callback;);
                (name, &alias.attrs, rust)
            }
            Item::Enum(choice) if self.is_public(&choice.vis, &choice.attrs) => {
                let name = self.name_to_define("enum ", &choice.ident)?;
                let enabled = choice.variants.iter().filter(|x| self.abi.enables(&x.attrs));
                let variants: Vec<_> = enabled.cloned().collect();
                let variants = variants.into_iter().map(|each| self.fold_variant(each));
                let rust = quote!(#[repr(C)] pub enum #name { #(#variants),* });
                (name, &choice.attrs, rust)
            }
            Item::Struct(layout) if self.is_public(&layout.vis, &layout.attrs) => {
                if !has(&layout.attrs, "C") {
                    return None;
                }
                let name = self.name_to_define("struct ", &layout.ident)?;
                let enabled = layout.fields.iter().filter(|x| self.abi.enables(&x.attrs));
                let fields: Vec<_> = enabled.cloned().collect();
                let fields = fields.into_iter().map(|each| self.fold_field(each));
                let rust = quote!(#[repr(C)] pub struct #name { #(#fields),* });
                (name, &layout.attrs, rust)
            }
            _ => return None,
        };
        let comment = self.fold_attributes(attributes.clone());
        if comment.is_empty() && matches!(item, Item::Fn(_)) {
            self.problem = Some(format!("{name} has no doc comment"));
        }
        Some(Declaration { name: name.to_string(), rust: quote!(#(#comment)* #rust).to_string() })
    }

    fn is_public(&self, visibility: &Visibility, attributes: &[Attribute]) -> bool {
        matches!(visibility, Visibility::Public(_)) && self.abi.enables(attributes)
    }

    /// The C name of a type, unless it has none that starts with `keyword` or a fragment defines it.
    fn name_to_define(&self, keyword: &str, ident: &Ident) -> Option<Ident> {
        let spelling = self.spelling(&ident.to_string())?;
        let name = syn::parse_str(spelling.strip_prefix(keyword)?).ok()?;
        (!self.sources.written_by_hand(&spelling)).then_some(name)
    }

    /// A type is spelled as `names.toml` says or, if it has a lower-case name, by that name.
    fn spelling(&self, name: &str) -> Option<String> {
        if let Some(listed) = self.names.get(&self.module.name, name) {
            return Some(listed.to_owned());
        }
        if !name.starts_with(char::is_lowercase) {
            return None;
        }
        Some(match self.definition(name)? {
            Item::Struct(_) => format!("struct {name}"),
            Item::Enum(_) => format!("enum {name}"),
            _ => name.to_owned(),
        })
    }

    /// The type called `name`. Of several, the one nearest to this header.
    fn definition(&self, name: &str) -> Option<&'a Item> {
        let defines_it = |located: &&Located| {
            let (ident, attributes) = match &located.item {
                Item::Type(item) => (&item.ident, &item.attrs),
                Item::Struct(item) => (&item.ident, &item.attrs),
                Item::Enum(item) => (&item.ident, &item.attrs),
                _ => return false,
            };
            ident == name && self.abi.enables(attributes) && self.abi.enables(&located.outer)
        };
        let distance = |located: &&Located| {
            let path = located.file.display().to_string();
            (!path.contains(family(&self.module.name)), !path.contains("/abi/"))
        };
        let own = self.module.items.iter().find(defines_it);
        let nearest =
            own.or_else(|| self.sources.items.iter().filter(defines_it).min_by_key(distance));
        nearest.map(|located| &located.item)
    }

    /// An identifier that comes out of cbindgen as `text`.
    fn verbatim(&mut self, text: String) -> Ident {
        let tag = text.strip_prefix("struct ").or(text.strip_prefix("enum "));
        // Under its real name, cbindgen knows to put a definition ahead of its uses.
        let ident = syn::parse_str(tag.unwrap_or(&text)).unwrap_or_else(|_| {
            let escaped: Vec<_> = text.bytes().map(|byte| byte.to_string()).collect();
            format_ident!("verbatim_{}", escaped.join("_"))
        });
        self.spellings.insert(ident.to_string(), text);
        ident
    }

    fn lower_named(&mut self, segment: &PathSegment) -> Type {
        let (ident, name) = (&segment.ident, segment.ident.to_string());
        if let Some(argument) = self.arguments.get(ident) {
            return argument.clone();
        }
        if let Some(spelling) = self.spelling(&name) {
            let ident = self.verbatim(spelling);
            return parse_quote!(#ident);
        }
        if name.starts_with("c_") || PRIMITIVES.split(' ').any(|each| each == name) {
            return parse_quote!(#ident);
        }
        let arguments: Vec<_> = type_arguments(segment).map(|x| self.fold_type(x)).collect();
        match (arguments.as_slice(), self.definition(&name)) {
            ([inner], _) if TRANSPARENT.contains(&&*name) => inner.clone(),
            ([inner], _) if POINTERS.contains(&&*name) => parse_quote!(*mut #inner),
            (_, Some(Item::Type(alias))) => self.expand(&alias.generics, arguments, &alias.ty),
            (_, Some(Item::Struct(wrapper))) if has(&wrapper.attrs, "transparent") => {
                let inner = wrapper.fields.iter().next().expect("a transparent struct has a field");
                self.expand(&wrapper.generics, arguments, &inner.ty)
            }
            _ => {
                self.problem = Some(format!("{name} has no C name: add it to src/capi/names.toml"));
                parse_quote!(#ident)
            }
        }
    }

    fn expand(&mut self, generics: &Generics, arguments: Vec<Type>, body: &Type) -> Type {
        let parameters = generics.type_params().map(|each| each.ident.clone());
        let outer = std::mem::replace(&mut self.arguments, parameters.zip(arguments).collect());
        let expanded = self.fold_type(body.clone());
        self.arguments = outer;
        expanded
    }
}

impl Fold for Lowering<'_> {
    fn fold_type(&mut self, original: Type) -> Type {
        match &original {
            Type::Path(named) if let Some(last) = named.path.segments.last() => {
                self.lower_named(last)
            }
            _ => fold::fold_type(self, original),
        }
    }

    /// cbindgen would print flags in decimal.
    fn fold_expr(&mut self, original: Expr) -> Expr {
        match original {
            Expr::Lit(syn::ExprLit { lit: Lit::Int(number), .. })
                if number.to_string().starts_with("0x") && number.suffix().is_empty() =>
            {
                let ident = self.verbatim(number.to_string().replace('_', ""));
                parse_quote!(#ident)
            }
            // A cast would make the macro useless in `#if`.
            Expr::Cast(cast) => self.fold_expr(*cast.expr),
            other => fold::fold_expr(self, other),
        }
    }

    fn fold_pat_ident(&mut self, parameter: PatIdent) -> PatIdent {
        let name = parameter.ident.unraw().to_string();
        let ident = Ident::new_raw(name.trim_start_matches('_'), parameter.ident.span());
        PatIdent { ident, ..parameter }
    }

    /// Keeps only the documentation, reworded for a C programmer.
    fn fold_attributes(&mut self, attributes: Vec<Attribute>) -> Vec<Attribute> {
        let lines: Vec<_> = attributes.iter().filter_map(documentation_line).collect();
        let text = for_c_readers(&lines);
        text.lines().map(|line| parse_quote!(#[doc = #line])).collect()
    }
}

/// The `#[cfg]` from which cbindgen makes an `#if`, for a function that only some platforms have.
fn platform_condition(located: &Located) -> String {
    let Item::Fn(function) = &located.item else { return String::new() };
    let is_marked = |flag| has(&function.attrs, flag) || has(&located.outer, flag);
    let flags = PLATFORM_FLAGS.iter().filter(|(flag, _)| is_marked(flag));
    flags.map(|(_, condition)| format!("#[cfg({condition})] ")).collect()
}

/// Rewrites rustdoc's conventions as plain prose that is safe inside a C comment.
pub fn for_c_readers(lines: &[String]) -> String {
    lines
        .join("\n")
        .replace("# Safety\n\n", "# Safety\n")
        .replace("# Safety\n", "Requires:")
        .replace("[`", "`")
        .replace("`]", "`")
        .replace("*/", "* /")
        .replace("/*", "/ *")
}

/// Whether an attribute's arguments include `word`, as in `#[repr(C)]` or `#[unsafe(naked)]`.
fn has(attributes: &[Attribute], word: &str) -> bool {
    let lists = attributes.iter().filter_map(|each| each.meta.require_list().ok());
    lists.flat_map(|list| list.tokens.to_token_stream()).any(|token| token.to_string() == word)
}

fn type_arguments(segment: &PathSegment) -> impl Iterator<Item = Type> + use<> {
    let arguments = match &segment.arguments {
        PathArguments::AngleBracketed(brackets) => brackets.args.clone(),
        _ => Default::default(),
    };
    arguments.into_iter().filter_map(|argument| match argument {
        GenericArgument::Type(inner) => Some(inner),
        _ => None,
    })
}
