package dev.berth.benchmarks.busy;

import dev.berth.core.plugin.Filter;
import dev.berth.core.plugin.Profile;
import dev.berth.core.plugin.Reads;
import dev.berth.core.plugin.SearchMode;
import dev.berth.scoring.Scores;

/**
 * What a run varies.
 *
 * @param backlog how many jobs wait
 * @param filter whether the profile has a declared custom filter
 * @param budgets how many disruption budgets there are
 * @param sharing whether guarantees are by card model, users have limits, and past usage counts
 */
record BusyOptions(
    long seed,
    int nodes,
    int backlog,
    boolean filter,
    int budgets,
    boolean sharing,
    SearchMode mode) {
  static BusyOptions fromProperties() {
    int scale = Integer.getInteger("scale", 1);
    return new BusyOptions(
        Long.getLong("seed", 1),
        5_000 * scale,
        10_000 * scale,
        Boolean.getBoolean("filter"),
        Integer.getInteger("budgets", 0),
        Boolean.getBoolean("sharing"),
        SearchMode.TUNED);
  }

  Profile profile() {
    Profile profile = Scores.defaultProfile().withSearchMode(mode);
    return !filter
        ? profile
        : profile.plus(
            Filter.declared(
                "working",
                Reads.NODE_SPEC,
                pod -> "",
                (key, node) -> node.label("broken") == null));
  }
}
