//! What the planner is run for, and each way in which that matters.

use addrs::AbsResourceInstance;
use plan::Mode;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Goal<'a> {
    Changes,
    /// The first half of a destroy plan. Its changes are worked out for the values that they give, and then dropped.
    BeforeDestroy,
    Refresh,
    /// Changes are worked out only for the values that `list` blocks use.
    Query,
    /// The `import` command, which leaves every other managed object as it is stored.
    Import {
        address: &'a AbsResourceInstance,
        id: &'a str,
    },
}

impl Goal<'_> {
    pub(super) fn of(mode: Mode) -> Self {
        match mode {
            Mode::Normal => Self::Changes,
            Mode::Destroy => Self::BeforeDestroy,
            Mode::RefreshOnly => Self::Refresh,
        }
    }

    /// Whether providers are asked what would change.
    pub(super) fn proposes_changes(self) -> bool {
        match self {
            Self::Changes | Self::BeforeDestroy | Self::Query => true,
            Self::Refresh | Self::Import { .. } => false,
        }
    }

    /// Whether those changes are to be made.
    pub(super) fn keeps_changes(self) -> bool {
        match self {
            Self::Changes => true,
            Self::BeforeDestroy | Self::Refresh | Self::Query | Self::Import { .. } => false,
        }
    }

    /// Whether it looks at the objects that are stored already.
    pub(super) fn visits_stored_objects(self) -> bool {
        match self {
            Self::Changes | Self::BeforeDestroy | Self::Refresh | Self::Query => true,
            Self::Import { .. } => false,
        }
    }
}
