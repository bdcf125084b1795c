use crate::{Kind, Symbol};

/// The URL that a script serves by its place alone, as in Next.js, Nuxt and SvelteKit.
pub fn route_of(path: &str) -> Option<Symbol> {
    let (module, _) = path
        .rsplit_once('.')
        .filter(|(_, extension)| matches!(*extension, "js" | "jsx" | "ts" | "tsx"))?;
    let parts: Vec<&str> = module.split('/').collect();
    let below = |folder: &str| Some(&parts[parts.iter().position(|part| *part == folder)? + 1..]);
    let segments = match (below("app"), below("routes"), below("pages"), below("server")) {
        (Some([folders @ .., "page" | "route"]), ..)
        | (_, Some([folders @ .., "+page" | "+page.server" | "+server"]), ..)
        | (_, _, Some([folders @ .., "index"] | folders @ [_, ..]), _)
        | (_, _, _, Some(folders @ ["api", _, ..])) => folders,
        _ => return None,
    };
    if segments.iter().any(|segment| segment.starts_with('_') || segment.contains(".test")) {
        return None;
    }
    // Groups and slots arrange files without showing in the URL.
    let shown: Vec<&str> =
        segments.iter().copied().filter(|s| !s.starts_with(['(', '@'])).collect();
    Some(Symbol::new(&format!("/{}", shown.join("/")), Kind::Route, 1))
}
