//! The names of calls, which differ between the protocols.

pub const SHUTDOWN: &str = "/plugin.GRPCController/Shutdown";
pub const STREAM_STDIO: &str = "/plugin.GRPCStdio/StreamStdio";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Protocol {
    V5 = 5,
    V6 = 6,
}

impl Protocol {
    pub(crate) fn from_number(number: u32) -> Option<Self> {
        [Self::V5, Self::V6].into_iter().find(|protocol| *protocol as u32 == number)
    }
}

macro_rules! methods {
    ($($method:ident $(= $in_five:ident)?,)* ; $($of_provisioner:ident = $path:ident,)*) => {
        /// Named as in protocol 6, which has none for provisioners.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Method {
            $($method,)*
            $($of_provisioner,)*
        }

        impl Method {
            pub const ALL: &[Self] = &[$(Self::$method,)* $(Self::$of_provisioner,)*];

            pub fn path(self, protocol: Protocol) -> &'static str {
                match (self, protocol) {$(
                    (Self::$method, Protocol::V5) => methods!(@five $($in_five)? $method),
                    (Self::$method, Protocol::V6) => concat!("/tfplugin6.Provider/", stringify!($method)),
                )*$(
                    (Self::$of_provisioner, _) => concat!("/tfplugin5.Provisioner/", stringify!($path)),
                )*}
            }
        }
    };
    (@five $name:ident $($_in_six:ident)?) => {
        concat!("/tfplugin5.Provider/", stringify!($name))
    };
}

methods! {
    GetProviderSchema = GetSchema,
    GetResourceIdentitySchemas,
    ValidateProviderConfig = PrepareProviderConfig,
    ValidateResourceConfig = ValidateResourceTypeConfig,
    ValidateDataResourceConfig = ValidateDataSourceConfig,
    ValidateEphemeralResourceConfig,
    ConfigureProvider = Configure,
    UpgradeResourceState,
    UpgradeResourceIdentity,
    ReadResource,
    PlanResourceChange,
    ApplyResourceChange,
    ImportResourceState,
    MoveResourceState,
    ReadDataSource,
    GenerateResourceConfig,
    OpenEphemeralResource,
    RenewEphemeralResource,
    CloseEphemeralResource,
    CallFunction,
    ValidateActionConfig,
    PlanAction,
    InvokeAction,
    ValidateListResourceConfig,
    ListResource,
    StopProvider = Stop,
    ;
    GetProvisionerSchema = GetSchema,
    ValidateProvisionerConfig = ValidateProvisionerConfig,
    ProvisionResource = ProvisionResource,
    StopProvisioner = Stop,
}
