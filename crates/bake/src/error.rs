use std::fmt;

use lockstep_core::printable;

/// What is wrong, before it is known at which node.
pub(crate) type Fallible<T> = Result<T, String>;

/// Why a glTF file was not baked.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct BakeError {
    node: Option<String>,
    cause: String,
}

impl BakeError {
    pub(crate) fn of_file(cause: impl ToString) -> Self {
        Self { node: None, cause: printable(&cause.to_string()) }
    }

    pub(crate) fn at(node: &str, cause: impl ToString) -> Self {
        Self { node: Some(node.to_owned()), ..Self::of_file(cause) }
    }

    /// The name of the node at fault, if it is not the file as a whole. A node with no name is
    /// called by its index, as in `nodes[3]`.
    pub fn node(&self) -> Option<&str> {
        self.node.as_deref()
    }

    /// What is wrong there.
    pub fn cause(&self) -> &str {
        &self.cause
    }
}

impl fmt::Display for BakeError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.node {
            Some(node) => write!(f, "node {node:?}: {}", self.cause),
            None => f.write_str(&self.cause),
        }
    }
}
