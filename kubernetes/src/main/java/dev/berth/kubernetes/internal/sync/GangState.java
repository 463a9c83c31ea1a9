package dev.berth.kubernetes.internal.sync;

import dev.berth.gang.model.Gang;
import dev.berth.gang.model.PlacementRecord;
import java.time.Instant;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The pods that name one gang, whether or not the dispatcher has been given them. */
public final class GangState {
  final String name;
  final Set<PodState> members = new LinkedHashSet<>();

  /** The gang as last submitted, without members. */
  @Nullable Gang spec;

  /** Why the dispatcher refused the spec that its pods now state, as last logged; or empty. */
  String specError = "";

  @Nullable Instant lastBoundAt;

  /** Whether pods have been evicted or room held for it since it last had one bound. */
  boolean clearedRoom;

  /** Whether some kube-scheduler has tried a member and not placed it. */
  boolean tried;

  private boolean complete;
  private @Nullable Instant partialSince;

  GangState(String name) {
    this.name = name;
  }

  public String name() {
    return name;
  }

  public Set<PodState> members() {
    return Collections.unmodifiableSet(members);
  }

  public Optional<Gang> spec() {
    return Optional.ofNullable(spec);
  }

  /** Whether its minimum has been bound. A complete gang is not evicted for losing members. */
  public boolean isComplete() {
    return complete;
  }

  /** When it was first seen partly bound, if it still is. */
  public Optional<Instant> partialSince() {
    return Optional.ofNullable(partialSince);
  }

  public void markClearedRoom() {
    clearedRoom = true;
  }

  public void markComplete() {
    complete = true;
    partialSince = null;
  }

  /** Counts the bound members again. Returns true if the gang has just become partly bound. */
  public boolean recount(Instant now) {
    if (members.stream().noneMatch(PodState::staysBound)) {
      complete = false;
      partialSince = null;
    } else if (complete || hasMinimum()) {
      markComplete();
    } else if (partialSince == null && members.stream().anyMatch(PodState::boundByUs)) {
      partialSince = now;
      return true;
    }
    return false;
  }

  private boolean hasMinimum() {
    if (spec == null) {
      return true;
    }
    List<String> roles =
        members.stream()
            .filter(pod -> pod.staysBound() || pod.succeeded())
            .map(pod -> pod.translated.member().role())
            .toList();
    return spec.minMember().stream().allMatch(minimum -> roles.size() >= minimum)
        && (spec.minMember().isPresent() || members.stream().noneMatch(PodState::waits))
        && spec.roleMinimums().entrySet().stream()
            .allMatch(role -> Collections.frequency(roles, role.getKey()) >= role.getValue());
  }

  /**
   * After a restart, a gang that is short of members counts as partly bound only if one that it
   * started with still waits. Otherwise it may have run for days and then lost some.
   */
  void recover() {
    Optional<Instant> started =
        members.stream()
            .filter(PodState::staysBound)
            .flatMap(pod -> pod.translated.record().flatMap(PlacementRecord::startedAt).stream())
            .max(Comparator.naturalOrder());
    complete =
        started.isEmpty()
            || members.stream()
                .noneMatch(pod -> pod.waits() && !pod.createdAt().isAfter(started.get()));
  }

  /** Whether some member is on a node or may be, so that the gang cannot be planned afresh. */
  boolean committed() {
    return members.stream().anyMatch(pod -> pod.staysBound() || pod.bindingMayLand());
  }
}
