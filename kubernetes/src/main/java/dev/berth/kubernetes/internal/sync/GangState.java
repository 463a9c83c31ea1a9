package dev.berth.kubernetes.internal.sync;

import dev.berth.gang.model.Gang;
import dev.berth.gang.model.PlacementRecord;
import java.time.Instant;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.Map;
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

  /** The names of its {@link StandIns} in the dispatcher. */
  Set<String> standIns = Set.of();

  /** When a pod last took the place of a stand-in. */
  @Nullable Instant handedOverAt;

  final StartingSize startingSize = new StartingSize();

  GangState(String name) {
    this.name = name;
  }

  public String name() {
    return name;
  }

  public Set<PodState> members() {
    return Collections.unmodifiableSet(members);
  }

  /** What each member's binding stores about the gang. */
  public Map<String, String> annotations() {
    return startingSize.annotations();
  }

  public Optional<Gang> spec() {
    return Optional.ofNullable(spec);
  }

  /**
   * After a restart, a gang that is short of members counts as partly bound only if one that it
   * started with still waits. Otherwise it may have run for days and then lost some.
   */
  boolean wasLeftPartlyBound() {
    Optional<Instant> started =
        members.stream()
            .filter(PodState::staysBound)
            .flatMap(pod -> pod.translated.record().flatMap(PlacementRecord::startedAt).stream())
            .max(Comparator.naturalOrder());
    return started.isPresent()
        && members.stream().anyMatch(pod -> pod.waits() && !pod.createdAt().isAfter(started.get()));
  }

  /** Whether some member is on a node or may be, so that the gang cannot be planned afresh. */
  boolean committed() {
    return members.stream().anyMatch(pod -> pod.staysBound() || pod.bindingMayLand());
  }
}
