//! From an import as written to the file that it means, by each language's usual layout.
//! Build settings, such as include paths and `tsconfig` aliases, are not read.

use std::cmp::Reverse;
use std::collections::HashMap;

use crate::tree::{
    ends_with_parts, file_name, folder_of, folders_above, module_path, without_extension,
};
use crate::{Kind, Language, Outline};

pub struct Resolver<'a> {
    files: &'a [String],
    families: Vec<Option<Language>>,
    /// Files by the last part of the path that an import would name.
    by_last_part: HashMap<&'a str, Vec<usize>>,
    by_path: HashMap<(Language, &'a str), usize>,
    /// Each package's name and folder, longest name first.
    packages: Vec<(&'a str, &'a str)>,
}

impl<'a> Resolver<'a> {
    pub fn new(files: &'a [String], outlines: &'a [(String, Outline)]) -> Self {
        let families: Vec<_> = files.iter().map(|file| Language::of(file).map(family)).collect();
        let (mut by_last_part, mut by_path) = (HashMap::<_, Vec<_>>::new(), HashMap::new());
        for (position, file) in files.iter().enumerate() {
            let Some(family) = families[position] else { continue };
            let path = imported_as(family, file);
            by_last_part.entry(file_name(path)).or_default().push(position);
            // A Go import names a folder, for which the file named after it stands, else the first.
            let named_for_folder = file_name(without_extension(file)) == file_name(path);
            if family == Language::Go && named_for_folder {
                by_path.insert((family, path), position);
            } else if !file.ends_with("_test.go") {
                by_path.entry((family, path)).or_insert(position);
            }
        }
        let mut packages = Vec::new();
        for (path, outline) in outlines {
            let named = outline.symbols.iter().filter(|symbol| symbol.kind == Kind::Package);
            packages.extend(named.map(|package| (package.name.as_str(), folder_of(path))));
        }
        packages.sort_by_key(|(name, _)| Reverse(name.len()));
        Self { files, families, by_last_part, by_path, packages }
    }

    pub fn import(&self, from: usize, import: &str) -> Option<usize> {
        let file = self.files[from].as_str();
        let family = self.families[from]?;
        match family {
            Language::JavaScript => self.script(file, import),
            Language::Python => self.python(file, import),
            Language::Rust => self.rust(file, import),
            Language::Go => {
                let (folder, rest) = self.in_package(import)?;
                self.at(family, &join(folder, rest))
            }
            Language::Java => {
                let path = import.replace('.', "/");
                [&path, folder_of(&path)].iter().find_map(|path| self.nearest(family, file, path))
            }
            Language::C | Language::Ruby | Language::Shell => {
                // Whatever a shell variable holds, what follows it is a path.
                let import = import.rsplit_once('$').map_or(import, |(_, rest)| {
                    rest.split_once('/').map_or(rest, |(_, path)| path)
                });
                let import = import.trim_end_matches(".rb");
                let beside = self.at(family, &join(folder_of(file), import));
                beside.or_else(|| self.nearest(family, file, import))
            }
            // C# and Swift import namespaces and modules, which are not files.
            _ => None,
        }
    }

    /// The file behind `"bin": "./cli.js"` or `tool = "tool.cli:main"` in a package file.
    pub fn launch(&self, package_file: &str, target: &str) -> Option<usize> {
        if let Some((module, _function)) = target.split_once(':') {
            return self.python(package_file, module);
        }
        let path = join("", target);
        let source = path.split_once('/').map(|(_built, rest)| format!("./src/{rest}"));
        self.script(package_file, &format!("./{path}"))
            .or_else(|| self.script(package_file, &source?))
    }

    pub fn library_roots(&self) -> impl Iterator<Item = usize> {
        let root = |(_, folder): &(&str, &str)| self.at(Language::Rust, &join(folder, "src/lib"));
        self.packages.iter().filter_map(root)
    }

    fn script(&self, file: &str, import: &str) -> Option<usize> {
        let at = |path: String| {
            let module = if file_name(&path) == "index" { folder_of(&path) } else { &path };
            self.at(Language::JavaScript, module)
        };
        let names_script = Language::of(import).map(family) == Some(Language::JavaScript);
        let import = if names_script { without_extension(import) } else { import };
        if import.starts_with('.') {
            return at(join(folder_of(file), import));
        }
        if let Some(aliased) = ["@/", "~/", "src/"].iter().find_map(|a| import.strip_prefix(a)) {
            return self.nearest(Language::JavaScript, file, aliased);
        }
        let (folder, rest) = self.in_package(import)?;
        ["src", ""].into_iter().find_map(|sources| at(join(&join(folder, sources), rest)))
    }

    fn python(&self, file: &str, import: &str) -> Option<usize> {
        let module = import.trim_start_matches('.');
        let path = module.replace('.', "/");
        // The last part may be a module or a name inside one.
        let mut paths = [path.as_str(), folder_of(&path)].into_iter();
        if let Some(levels) = (import.len() - module.len()).checked_sub(1) {
            let package = folders_above(file).nth(levels)?;
            return paths.find_map(|path| self.at(Language::Python, &join(package, path)));
        }
        let is_package = |folder: &str| {
            self.at(Language::Python, folder).is_some_and(|f| self.files[f].contains("__init__"))
        };
        let roots = folders_above(file).filter(|folder| folder.is_empty() || !is_package(folder));
        let roots: Vec<_> = roots.chain(self.packages.iter().map(|(_, folder)| *folder)).collect();
        paths.filter(|path| !path.is_empty()).find_map(|path| {
            let under = |root: &str| self.at(Language::Python, &join(root, path));
            roots.iter().find_map(|root| under(root).or_else(|| under(&join(root, "src"))))
        })
    }

    fn rust(&self, file: &str, import: &str) -> Option<usize> {
        let module_at = |path: &str| self.at(Language::Rust, path);
        let crate_at =
            |path: &str| module_at(&join(path, "lib")).or(module_at(&join(path, "main")));
        let is_crate_root = matches!(file_name(file), "lib.rs" | "main.rs")
            || matches!(file_name(folder_of(file)), "tests" | "examples" | "benches" | "bin")
                && module_at(folder_of(file)).is_none();
        let mut path = if is_crate_root { folder_of(file) } else { module_path(file) }.to_owned();
        let mut found = None;
        for (position, part) in import.split("::").enumerate() {
            path = match part {
                "self" => continue,
                "super" => folder_of(&path).to_owned(),
                "crate" => folders_above(file).find(|f| crate_at(f).is_some())?.to_owned(),
                _ if module_at(&join(&path, part)).is_some() => join(&path, part),
                _ if position > 0 => break,
                _ => {
                    let mut packages = self.packages.iter();
                    join(packages.find(|(name, _)| name.replace('-', "_") == part)?.1, "src")
                }
            };
            found = module_at(&path).or_else(|| crate_at(&path));
        }
        found
    }

    /// The folder of the package that `import` starts with, and the rest of the import.
    fn in_package<'i>(&self, import: &'i str) -> Option<(&'a str, &'i str)> {
        self.packages.iter().find_map(|&(name, folder)| {
            let rest = import.strip_prefix(name)?;
            (rest.is_empty() || rest.starts_with('/')).then_some((folder, rest))
        })
    }

    fn at(&self, family: Language, path: &str) -> Option<usize> {
        self.by_path.get(&(family, path)).copied()
    }

    /// Of the files whose path ends with `tail`, the one closest to `from`.
    fn nearest(&self, family: Language, from: &str, tail: &str) -> Option<usize> {
        let fits = |&file: &usize| {
            self.families[file] == Some(family)
                && ends_with_parts(imported_as(family, &self.files[file]), tail)
        };
        self.by_last_part.get(file_name(tail))?.iter().copied().filter(fits).min_by_key(|&file| {
            let path = &self.files[file];
            let shared = path.split('/').zip(from.split('/')).take_while(|(a, b)| a == b).count();
            (Reverse(shared), path.len())
        })
    }
}

/// One language for all those that import each other.
fn family(language: Language) -> Language {
    match language {
        Language::TypeScript | Language::Tsx => Language::JavaScript,
        Language::Cpp => Language::C,
        other => other,
    }
}

fn imported_as(family: Language, file: &str) -> &str {
    match family {
        Language::C | Language::Shell => file,
        Language::Go => folder_of(file),
        Language::Java | Language::Ruby => without_extension(file),
        _ => module_path(file),
    }
}

fn join(folder: &str, relative: &str) -> String {
    let mut parts = Vec::new();
    for part in folder.split('/').chain(relative.split('/')) {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => _ = parts.pop(),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}
