//! Virtual environments: the choice of interpreter, the install, and the links to local packages.

use std::path::Path;
use std::sync::atomic::Ordering;

use futures_util::future::LocalBoxFuture;
use tokio::sync::OnceCell;

use super::interpreter::Python;
use super::uv::Uv;
use super::{Environment, Installer, Order, Provisioner, Purpose, Refusal, bytecode, write_program};
use crate::model::{Cause, InstallProblem};
use crate::parse::pattern;
use crate::skill::{Gap, LocalPackage};

/// Python runs this line as it starts. The skill's copy lies at another path in each sandbox, which sets the variable.
const FINDS_LOCALS: &str = "import os, sys; skill = os.environ.get('SKILLPULSE_SKILL'); \
    skill and sys.path.extend(map(os.path.normpath, map((skill + '/').__add__, ROOTS)))";

#[derive(Default)]
pub struct PythonInstaller {
    uv: OnceCell<Result<Uv, Refusal>>,
}

impl Installer for PythonInstaller {
    fn provide<'a>(
        &'a self,
        provisioner: &'a Provisioner,
        order: Order<'a>,
        environment: &'a mut Environment,
    ) -> LocalBoxFuture<'a, Result<(), Refusal>> {
        Box::pin(async move {
            let (wish, interpreters) = (order.wish, &provisioner.interpreters);
            let required = Vec::from_iter(wish.python.as_deref());
            let preferred = [required.clone(), Vec::from_iter(wish.setup.preferred_python.as_deref())].concat();
            let mut next = match interpreters.python_in(&preferred, wish.oldest_python).await {
                None => interpreters.python_in(&required, wish.oldest_python).await,
                found => found,
            };
            while let Some(python) = next {
                let name = format!("{:?} {}", python.version, python.executable.display());
                let build = async |folder: &Path| self.build(provisioner, &python, folder, &order).await;
                match provisioner.shelf.get("python", &name, &order, build).await {
                    Ok((folder, gaps)) => {
                        environment.python = Some((folder, python));
                        environment.gaps.extend(gaps);
                        return Ok(());
                    }
                    Err(refusal) if refusal.cause == Cause::Interpreter => {
                        let newer = Some((python.version.0, python.version.1 + 1));
                        next = Some(interpreters.python_in(&required, newer).await.ok_or(refusal)?);
                    }
                    Err(refusal) => return Err(refusal),
                }
            }
            let oldest = wish.oldest_python.map(|(major, minor)| format!(">={major}.{minor}"));
            let range = wish.python.iter().cloned().chain(oldest).collect::<Vec<_>>().join(",");
            if order.packages.is_empty() && range.is_empty() {
                Ok(())
            } else {
                Err(InstallProblem::NoPython { range }.into())
            }
        })
    }
}

impl PythonInstaller {
    async fn build(
        &self,
        provisioner: &Provisioner,
        python: &Python,
        folder: &Path,
        order: &Order<'_>,
    ) -> Result<Vec<Gap>, Refusal> {
        let (cache, mut gaps) = (&provisioner.shelf.cache, Vec::new());
        python.create_environment(folder)?;
        if !order.packages.is_empty() {
            let uv = self.uv.get_or_init(|| Uv::find(python, cache, &provisioner.permissions)).await;
            let uv = uv.as_ref().map_err(Refusal::clone)?;
            if order.wish.purpose == Purpose::LookUp {
                return uv.look_up(folder, order).await;
            }
            gaps = uv.install(folder, order, provisioner.shelf.has_seen_damage.load(Ordering::Relaxed)).await?;
            bytecode::provide(python, folder, cache, order.wish.purpose == Purpose::Cases).await;
        }
        for local in &order.locals {
            link(local, folder, &python.site_packages(folder))?;
        }
        Ok(gaps)
    }
}

/// Does what an editable install does. The metadata lies apart, so that the package is not taken for an index's.
fn link(local: &LocalPackage, environment: &Path, site: &Path) -> std::io::Result<()> {
    let (name, version) = (&local.name, local.version.as_deref());
    let version = version.filter(|version| pattern!(r"^\d[\w.+!]{0,40}$").is_match(version)).unwrap_or("0");
    let metadata = site.join(format!("skillpulse-local/{}-{version}.dist-info", name.replace('-', "_")));
    std::fs::create_dir_all(&metadata)?;
    std::fs::write(metadata.join("METADATA"), format!("Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"))?;
    // Escapes keep the line one line of ASCII, whatever a folder is called.
    let literal =
        |root: &String| root.chars().map(|letter| format!("\\U{:08x}", u32::from(letter))).collect::<String>();
    let roots: String = local.roots.iter().map(|root| format!("'{}', ", literal(root))).collect();
    let lines = format!("skillpulse-local\n{}\n", FINDS_LOCALS.replace("ROOTS", &format!("[{roots}]")));
    std::fs::write(site.join(format!("skillpulse-local-{name}.pth")), lines)?;
    for (program, target) in &local.programs {
        if let Some(found) = pattern!(r"^([\w.]+) *: *(\w+)([\w.]*)").captures(target) {
            let (_, [module, object, member]) = found.extract();
            let code = format!(
                "import sys; sys.argv[0] = '{program}'; sys.path[0] or sys.path.pop(0); \
                 from {module} import {object}; sys.exit({object}{member}())"
            );
            write_program(&environment.join("bin").join(program), &format!("python -c \"{code}\""))?;
        }
    }
    Ok(())
}
