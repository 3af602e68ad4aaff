//! The walks that exist, and each way in which they differ. A new walk has to answer every question.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum WalkKind {
    /// Each block has one placeholder instance, and all that comes from outside is unknown.
    Validate,
    Plan,
    /// A refresh-only plan, or the first half of a destroy plan.
    Refresh,
    /// The second half of a destroy plan, which evaluates only what configures providers.
    PlanDeletes,
    /// The `import` command.
    Import,
    Apply,
    /// The apply of a destroy or of a refresh, where resources are as the state has them.
    ApplyToState,
    /// `console`, where resources are as the state has them too.
    Inspect,
    /// Finds out whether the files of destroy provisioners can be built, from resources as the state has them.
    PlanDestroyFiles,
    /// Builds them, before anything is changed.
    ApplyDestroyFiles,
}

use WalkKind::{
    Apply, ApplyDestroyFiles, ApplyToState, Import, Inspect, Plan, PlanDeletes, PlanDestroyFiles, Refresh, Validate,
};

use crate::Activity;

impl WalkKind {
    pub(crate) fn validates(self) -> bool {
        match self {
            Validate => true,
            Plan | Refresh | PlanDeletes | Import | Apply | ApplyToState | Inspect | PlanDestroyFiles
            | ApplyDestroyFiles => false,
        }
    }

    /// Whether what it finds goes into a plan.
    pub(crate) fn plans(self) -> bool {
        match self {
            Plan | Refresh | PlanDeletes | Import => true,
            Validate | Apply | ApplyToState | Inspect | PlanDestroyFiles | ApplyDestroyFiles => false,
        }
    }

    /// Whether it changes objects, and so has `path.temp`.
    pub(crate) fn applies(self) -> bool {
        match self {
            Apply | ApplyToState | ApplyDestroyFiles => true,
            Validate | Plan | Refresh | PlanDeletes | Import | Inspect | PlanDestroyFiles => false,
        }
    }

    /// Whether it may give objects and outputs only as far as the state has them. A missing variable is then unknown, and
    /// neither resources' conditions nor outputs' sensitivity are checked.
    pub(crate) fn is_partial(self) -> bool {
        match self {
            PlanDeletes | Import | ApplyToState | Inspect | PlanDestroyFiles | ApplyDestroyFiles => true,
            Validate | Plan | Refresh | Apply => false,
        }
    }

    pub(crate) fn allows_unknown_keys(self) -> bool {
        match self {
            Validate | PlanDeletes | Import | ApplyToState | Inspect | PlanDestroyFiles | ApplyDestroyFiles => true,
            Plan | Refresh | Apply => false,
        }
    }

    /// A plan cannot know them all, and a destroy may find their sources gone.
    pub(crate) fn allows_unknown_settings(self) -> bool {
        match self {
            Validate | Plan | Refresh | PlanDeletes | Import | ApplyToState | Inspect | PlanDestroyFiles
            | ApplyDestroyFiles => true,
            Apply => false,
        }
    }

    /// Whether `ignore_changes` may be unknown, because no change that is proposed is going to be made.
    pub(crate) fn allows_unknown_lifecycle(self) -> bool {
        match self {
            Validate | Refresh | PlanDeletes | Import | ApplyToState | Inspect | PlanDestroyFiles
            | ApplyDestroyFiles => true,
            Plan | Apply => false,
        }
    }

    /// Whether a failed condition of a resource or an output is only a warning.
    pub(crate) fn conditions_warn(self) -> bool {
        match self {
            Refresh => true,
            Validate | Plan | PlanDeletes | Import | Apply | ApplyToState | Inspect | PlanDestroyFiles
            | ApplyDestroyFiles => false,
        }
    }

    /// Whether references are checked against schemas, because there may be no instance to show a mistake.
    pub(crate) fn checks_references(self) -> bool {
        match self {
            Validate | Inspect => true,
            Plan | Refresh | PlanDeletes | Import | Apply | ApplyToState | PlanDestroyFiles | ApplyDestroyFiles => {
                false
            }
        }
    }

    pub(crate) fn warns_of_deprecation(self) -> bool {
        match self {
            Validate | Plan | Refresh | PlanDeletes | Import | Apply | ApplyToState => true,
            Inspect | PlanDestroyFiles | ApplyDestroyFiles => false,
        }
    }

    /// What the user is waiting for, if the walk is the main part of that.
    pub(crate) fn activity(self) -> Option<Activity> {
        match self {
            Plan | Refresh | PlanDeletes => Some(Activity::Planning),
            Apply | ApplyToState => Some(Activity::Applying),
            Validate | Import | Inspect | PlanDestroyFiles | ApplyDestroyFiles => None,
        }
    }

    /// Whether the directories of `path.plan` are made.
    pub(crate) fn has_path_plan(self) -> bool {
        match self {
            Plan | Refresh | PlanDeletes | Import | Apply | ApplyToState | PlanDestroyFiles | ApplyDestroyFiles => true,
            Validate | Inspect => false,
        }
    }
}
