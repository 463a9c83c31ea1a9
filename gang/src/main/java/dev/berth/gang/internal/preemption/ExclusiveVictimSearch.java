package dev.berth.gang.internal.preemption;

import com.google.common.collect.Iterables;
import com.google.common.collect.LinkedListMultimap;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Multimaps;
import com.google.common.math.IntMath;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.gang.internal.job.Job;
import dev.berth.topology.internal.Level;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Finds victims for a gang that wants its domains to itself, by emptying whole ones. */
final class ExclusiveVictimSearch {
  private static final int MAX_SINGLE_DOMAINS = 16;

  /**
   * What it takes to empty one domain.
   *
   * @param room at most how many members it then holds
   */
  private record Clearing(List<Victim> victims, PreemptionCost cost, int room) {}

  private final SearchContext context;
  private final Function<Collection<Victim>, @Nullable Plan> attempt;

  /** The attempt takes the victims that it may, and then spares those that it can. */
  ExclusiveVictimSearch(
      SearchContext context, Function<Collection<Victim>, @Nullable Plan> attempt) {
    this.context = context;
    this.attempt = attempt;
  }

  @Nullable Plan plan() {
    Level level =
        context.cluster().levels().named(context.request().job().spec().exclusive().orElseThrow());
    List<Clearing> clearings =
        level.areas().stream()
            .map(this::clearingOf)
            .filter(Objects::nonNull)
            .sorted(Comparator.comparing(Clearing::cost))
            .toList();
    return Plan.cheaper(inOne(clearings), inSeveral(clearings));
  }

  private @Nullable Plan inOne(List<Clearing> clearings) {
    return clearings.stream()
        .filter(
            clearing ->
                clearing.room() >= context.request().needed() && !clearing.victims().isEmpty())
        .limit(MAX_SINGLE_DOMAINS)
        .map(clearing -> attempt.apply(clearing.victims()))
        .filter(Objects::nonNull)
        .findFirst()
        .orElse(null);
  }

  /** It adds the cheapest, and tries again each time that their room has grown by half. */
  private @Nullable Plan inSeveral(List<Clearing> clearings) {
    Set<Victim> victims = new LinkedHashSet<>();
    long room = 0;
    long nextTry = context.request().needed();
    for (int i = 0; i < clearings.size(); i++) {
      victims.addAll(clearings.get(i).victims());
      room += clearings.get(i).room();
      if (!victims.isEmpty() && (room >= nextTry || i == clearings.size() - 1)) {
        Plan plan = attempt.apply(victims);
        if (plan != null) {
          return plan;
        }
        nextTry = room + room / 2;
      }
    }
    return null;
  }

  /** Null if the domain is of no use, or has a pod that may not be taken. */
  private @Nullable Clearing clearingOf(Level.Area area) {
    int[] slots = area.scope().slotsIn(context.ledger());
    int room = 0;
    for (NodeBounds bounds : context.bounds()) {
      room = IntMath.saturatedAdd(room, Arrays.stream(slots).map(bounds::fitAtMost).sum());
    }
    ListMultimap<Job, Allocation> others = LinkedListMultimap.create();
    Set<Victim> here = new LinkedHashSet<>();
    for (int slot : room == 0 ? new int[0] : slots) {
      context.ledger().at(slot).allocations().stream()
          .filter(pod -> !pod.permanent() && !context.request().job().equals(pod.owner()))
          .forEach(pod -> others.put(Job.owning(pod), pod));
      here.addAll(context.pool().on(slot));
    }
    ListMultimap<Job, Victim> byJob = Multimaps.index(here, Victim::job);
    List<Victim> victims = new ArrayList<>();
    for (Job job : others.keySet()) {
      List<Victim> enough = leastThatFree(others.get(job), job, byJob.get(job));
      if (enough.isEmpty()) {
        return null;
      }
      victims.addAll(enough);
    }
    return room == 0 ? null : new Clearing(victims, PreemptionCost.of(victims), room);
  }

  /** Parts of a gang if they will do, or else the whole. Empty if that may not be taken. */
  private static List<Victim> leastThatFree(List<Allocation> pods, Job job, List<Victim> victims) {
    List<Victim> parts =
        victims.stream()
            .filter(
                victim ->
                    victim.kind() != Victim.Kind.GANG && victim.kind() != Victim.Kind.DEMOTION)
            .toList();
    List<Allocation> extras =
        parts.stream().filter(Victim::stopsPods).flatMap(victim -> victim.pods().stream()).toList();
    return Iterables.all(pods, pod -> Iterables.any(parts, victim -> victim.frees(pod)))
            && (extras.isEmpty() || job.canSpare(extras))
        ? parts
        : victims.stream().filter(victim -> victim.kind() == Victim.Kind.GANG).toList();
  }
}
