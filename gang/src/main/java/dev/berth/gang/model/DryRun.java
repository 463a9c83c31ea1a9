package dev.berth.gang.model;

import java.util.List;

/** What would become of a gang. Immutable. Berth implements this; users only read it. */
public interface DryRun {
  /** Where it would stand, with the extras that would follow its minimum. */
  GangStatus status();

  /** The pods that would be evicted for it. */
  List<Action.Evict> evictions();

  /** The gangs that would lose their guarantee to it, and run on. */
  List<String> demoted();
}
