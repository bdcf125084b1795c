//! Tools keep their producers' names: those of a harness that is known, or else a common one.

use crate::harness::tools::{Arguments, Tool};
use crate::harness::{antigravity, gemini, opencode};

/// `agent` is in lower case.
pub fn tool(agent: &str, name: &str, arguments: &Arguments) -> Tool {
    let name = name.to_ascii_lowercase();
    let own = agent.starts_with("gemini").then(|| gemini::tool(&name)).flatten();
    (own.or_else(|| common(&name, arguments)))
        .or_else(|| {
            [opencode::tool, gemini::tool, antigravity::tool].iter().find_map(|known| known(&name))
        })
        .unwrap_or(Tool::Other)
}

fn common(name: &str, arguments: &Arguments) -> Option<Tool> {
    Some(match name {
        "str_replace_editor" | "str_replace_based_edit_tool" | "file_editor" => {
            if arguments.get(&["command"]).tag() == "view" { Tool::READ } else { Tool::Edit }
        }
        "read_file" | "readfile" | "view" | "notebookread" => Tool::READ,
        "find" | "search" | "search_files" | "rg" => Tool::Search,
        "ls" | "list_files" => Tool::List,
        "edit_file" | "create_file" | "create" | "writefile" | "strreplacefile" | "str_replace"
        | "search_replace" | "notebookedit" => Tool::Edit,
        "bash_command"
        | "execute_bash"
        | "exec_command"
        | "shell_command"
        | "execute_command"
        | "run_terminal_cmd"
        | "run_terminal_command"
        | "terminal" => Tool::Shell,
        "web_search" => Tool::Inspect,
        "agent" | "spawn_agent" | "delegate" => Tool::Delegate,
        "askuserquestion" | "request_user_input" => Tool::Ask,
        "exitplanmode" => Tool::Plan,
        "write_stdin" | "taskoutput" | "bashoutput" => Tool::Poll,
        "finish" | "mark_task_complete" | "think" | "task_tracker" | "update_plan" => {
            Tool::Bookkeeping
        }
        _ => return None,
    })
}
