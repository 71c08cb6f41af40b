fn main() -> Result<(), Box<dyn std::error::Error>> {
    const PROTO: &str = "../../proto";
    println!("cargo::rerun-if-changed={PROTO}");
    let files = protox::compile(["catalog.proto", "fragment.proto"], [PROTO])?;
    prost_build::Config::new().extern_path(".sluice.Type", "crate::Type").compile_fds(files)?;
    Ok(())
}
