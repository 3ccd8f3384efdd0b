//! From a request to the cells that it covers.

use super::{RunRequest, Runner};
use crate::error::Error;
use crate::manifest::{Applied, Override, is_plain_name};
use crate::run::{Plan, assign_shards};
use crate::settings::{Selection, Selector};

impl Runner {
    /// A plan for each experiment that has a selected cell.
    pub(super) fn select(&self, request: &RunRequest) -> Result<Vec<Plan>, Error> {
        let only = Selector::from_texts(&request.only);
        let mut plans = Vec::<Plan>::new();
        let mut no_effect = Vec::new();
        let mut unused: Vec<&Override> = request.overrides.iter().collect();
        for argument in &request.experiments {
            let is_all = argument == "all";
            let manifests =
                if is_all { self.all_manifests()? } else { vec![self.manifest(argument)?] };
            for manifest in manifests {
                manifest.check_effects()?;
                let (manifest, Applied { overrides, ineffective }) =
                    manifest.overridden(&request.overrides)?;
                no_effect.extend(ineffective);
                unused.retain(|each| overrides.iter().all(|used| used.text != each.text));
                match plans.iter().find(|other| other.manifest.name == manifest.name) {
                    Some(other) if other.manifest.text != manifest.text => {
                        return Err(Error::SameName(manifest.name));
                    }
                    None if only.0.keys().all(|key| manifest.defines_column(key)) => {
                        let quick =
                            if request.quick { manifest.quick() } else { Selector::default() };
                        let selection = Selection { quick, only: only.clone() };
                        let argument = if is_all { &manifest.name } else { argument }.clone();
                        plans.push(Plan::new(argument, overrides, manifest, selection));
                    }
                    _ => {}
                }
            }
        }
        if let Some(each) = unused.first() {
            return Err(match no_effect.into_iter().find(|(text, _)| *text == each.text) {
                Some((text, cause)) => Error::IneffectiveOverride { text, cause },
                None => Error::NoSuchSetting(each.text.clone()),
            });
        }
        check_only(&request.only, &plans)?;
        if let Some(name) = &request.name {
            self.rename(&mut plans, name)?;
        }
        if let Some((shard, shards)) = request.shard {
            for (assigned, plan) in assign_shards(&plans, shards).into_iter().zip(&mut plans) {
                let mut assigned = assigned.into_iter();
                plan.cells.retain(|_| assigned.next() == Some(shard));
            }
        }
        plans.retain(|plan| !plan.cells.is_empty());
        Ok(plans)
    }

    fn rename(&self, plans: &mut [Plan], name: &str) -> Result<(), Error> {
        let refuse = |reason| Err(Error::Name { name: name.into(), reason });
        match plans {
            _ if !is_plain_name(name) => refuse("a name is made of letters, digits, `-` and `_`"),
            [Plan { manifest, .. }] if manifest.name == name => Ok(()),
            _ if self.names()?.iter().any(|known| known == name) => {
                refuse("that is the name of another experiment")
            }
            [Plan { manifest, .. }] => {
                manifest.variant_of = Some(std::mem::replace(&mut manifest.name, name.into()));
                Ok(())
            }
            _ => refuse("only one experiment can have that name; run them one at a time"),
        }
    }
}

/// Refuses a value of `--only` that no cell has.
fn check_only(only: &[(String, Vec<String>)], plans: &[Plan]) -> Result<(), Error> {
    for (key, values) in only {
        for value in values {
            let one = Selector::from_texts(&[(key.clone(), vec![value.clone()])]);
            let mut cells = plans.iter().flat_map(|plan| &plan.cells);
            if !cells.any(|cell| cell.column(key).is_some() && one.passes(|name| cell.column(name)))
            {
                return Err(Error::NothingSelected(format!("{key}={value}")));
            }
        }
    }
    Ok(())
}
