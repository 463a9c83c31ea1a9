package dev.berth.gang.model;

import java.util.List;

/**
 * What would become of a gang.
 *
 * @param evictions the pods that would be evicted for it
 * @param demoted the gangs that would lose their guarantee to it, and run on
 */
public record DryRun(GangStatus status, List<Action.Evict> evictions, List<String> demoted) {
  public DryRun {
    evictions = List.copyOf(evictions);
    demoted = List.copyOf(demoted);
  }
}
