package dev.berth.gang.internal.preemption;

import com.google.common.collect.Iterables;
import dev.berth.core.decision.Reason;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.job.Task;
import dev.berth.gang.internal.state.DispatcherState;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Gives each victim its companions: the victims that have the {@linkplain Member#sharers sharers}
 * of its pods. Evicting it without them would free nothing.
 */
final class Sharers {
  private final DispatcherState state;
  private final Function<Job, List<Victim>> list;
  private final Map<Job, List<Victim>> listed = new HashMap<>();

  /** Takes what lists a job's victims without regard to sharers. */
  Sharers(DispatcherState state, Function<Job, List<Victim>> list) {
    this.state = state;
    this.list = list;
  }

  /** Returns a job's victims. One whose sharers must stay is left out, or else shielded. */
  List<Victim> victimsOf(Job job, boolean withShielded) {
    List<Victim> alone = listed(job);
    if (!Iterables.any(alone, Sharers::hasSharers)) {
      return alone;
    }
    List<Victim> victims = new ArrayList<>();
    for (Victim victim : alone) {
      List<Victim> group = new ArrayList<>(List.of(victim));
      Reason obstacle = complete(group);
      if (obstacle != null) {
        if (withShielded) {
          victims.add(victim.shieldedBy(obstacle));
        }
      } else if (!Iterables.any(Iterables.skip(group, 1), it -> isWhole(it, job))) {
        victim.setCompanions(List.copyOf(group.subList(1, group.size())));
        victims.add(victim);
      }
    }
    return victims;
  }

  private List<Victim> listed(Job job) {
    return listed.computeIfAbsent(job, list);
  }

  private static boolean hasSharers(Victim victim) {
    return Iterables.any(victim.pods(), pod -> !sharersOf(victim, pod).isEmpty());
  }

  private static Map<String, String> sharersOf(Victim victim, Allocation pod) {
    return victim.stopsPods() && pod.isLive()
        ? victim.job().task(pod.name()).member().sharers()
        : Map.of();
  }

  /** Adds all who must go with a group. Returns why one of them cannot, or null. */
  private @Nullable Reason complete(List<Victim> group) {
    Set<String> going = new HashSet<>();
    group.get(0).pods().forEach(pod -> going.add(pod.name()));
    for (int i = 0; i < group.size(); i++) {
      Victim victim = group.get(i);
      for (Allocation pod : victim.pods()) {
        for (Map.Entry<String, String> sharer : sharersOf(victim, pod).entrySet()) {
          String name = sharer.getKey();
          if (going.contains(name)) {
            continue;
          }
          Victim next = cheapestWith(name, group);
          if (next != null && next.shield() == null) {
            group.add(next);
            next.pods().forEach(each -> going.add(each.name()));
          } else if (next != null || isLive(name)) {
            return Obstacles.shared(
                victim.job(), pod, sharer.getValue(), name, next == null ? null : next.shield());
          }
        }
      }
    }
    return null;
  }

  private boolean isLive(String pod) {
    Allocation booked = state.ledger().allocation(pod);
    return booked != null && booked.isLive();
  }

  /** An extra if its gang can spare that beside those of the group, and else the gang. */
  private @Nullable Victim cheapestWith(String pod, List<Victim> group) {
    Task task = state.jobs().task(pod);
    if (task == null) {
      return null;
    }
    return listed(task.job()).stream()
        .filter(Victim::stopsPods)
        .filter(it -> Iterables.any(it.pods(), each -> each.isLive() && each.name().equals(pod)))
        .filter(it -> isWhole(it, task.job()) || canSpare(it, group))
        .min(Comparator.comparing(Victim::cost))
        .orElse(null);
  }

  private static boolean canSpare(Victim extra, List<Victim> group) {
    return extra
        .job()
        .canSpare(
            Stream.concat(Stream.of(extra), group.stream())
                .filter(it -> it.job().equals(extra.job()))
                .flatMap(it -> it.pods().stream())
                .toList());
  }

  private static boolean isWhole(Victim victim, Job job) {
    return victim.kind() == Victim.Kind.GANG && victim.job().equals(job);
  }
}
