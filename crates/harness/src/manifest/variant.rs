//! Keeping the rest of a manifest true after `--set` has changed its settings.

use toml::{Table, Value};

use super::overrides::{Override, RUN_KEYS, label, sections};
use super::{DISPLAY_KEYS, Manifest};

impl Manifest {
    /// Adapts the title, figures, tolerances, claims, assumptions and `[quick]` to the changed
    /// settings.
    pub(super) fn adapt_sections(&self, applied: &[Override], document: &mut Table) {
        let column = |key: &str| match self.study.expanded_list() {
            Some((list, item)) if list == key => item.to_owned(),
            _ if key == "trials" => "trial".to_owned(),
            _ => key.to_owned(),
        };
        let changed: Vec<String> = applied.iter().map(|each| column(&each.key)).collect();
        let drop_changed_keys = |selector: &mut Table| {
            selector.retain(|key, _| !changed.iter().any(|name| name == key))
        };
        for name in ["figures", "tolerances"] {
            sections(document, name)
                .filter_map(|section| section.get_mut("where")?.as_table_mut())
                .for_each(drop_changed_keys);
        }
        if let Some(quick) = document.get_mut("quick").and_then(Value::as_table_mut) {
            drop_changed_keys(quick);
            quick.entry("trial").or_insert(0.into());
        }

        let texts = Vec::from_iter(applied.iter().map(|each| each.text.as_str())).join("; ");
        // A written title or caption may give any number, so neither can be trusted.
        let title = format!("{}, with {texts}", self.name);
        for figure in sections(document, "figures") {
            figure.insert("caption".into(), format!("{title}.").into());
        }
        document.insert("title".into(), title.into());
        document.insert("changed".into(), texts.into());

        // Claims are about the manifest's own settings, with any seed and any number of trials.
        let is_setting = |each: &&Override| match each.scope {
            Some(_) => !DISPLAY_KEYS.contains(&&*each.key),
            None => !RUN_KEYS.contains(&&*each.key),
        };
        if applied.iter().any(|each| is_setting(&each)) {
            document.remove("claims");
            self.drop_doubtful_assumptions(&changed, document);
            self.add_sweep_figure(document);
        }
    }

    /// An assumption stays only if it is named after a setting or a method, and that is unchanged.
    fn drop_doubtful_assumptions(&self, changed: &[String], document: &mut Table) {
        let mut original: Table = self.text.parse().unwrap_or_default();
        let same_methods: Vec<String> = sections(document, "methods")
            .zip(sections(&mut original, "methods"))
            .filter(|(now, before)| now == before)
            .map(|(now, _)| label(now).to_owned())
            .collect();
        if let Some(assumed) = document.get_mut("assumed").and_then(Value::as_table_mut) {
            assumed.retain(|name, _| {
                same_methods.iter().any(|label| label == name)
                    || (self.defines_column(name) && !changed.iter().any(|key| key == name))
            });
        }
    }

    /// Adds a figure of the measures against the settings that vary, if there is none.
    fn add_sweep_figure(&self, document: &mut Table) {
        let Some(plot) = self.study.sweep_plot() else { return };
        if sections(document, "figures").any(|figure| figure["plot"].as_str() == Some(plot)) {
            return;
        }
        if let Some(figures) = document.get_mut("figures").and_then(Value::as_array_mut) {
            let name = format!("{}-sweep", self.sort_key());
            let entries = [("name".into(), name.into()), ("plot".into(), plot.into())];
            figures.push(Table::from_iter(entries).into());
        }
    }
}
