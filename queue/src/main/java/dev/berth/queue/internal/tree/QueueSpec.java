package dev.berth.queue.internal.tree;

import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;

/** The values behind the public {@code Queue}, whose package depends on this one. */
public record QueueSpec(
    String name,
    Resources guaranteed,
    Resources max,
    Resources maxPerUser,
    OptionalInt maxGangsPerUser,
    double weight,
    Set<String> namespaces,
    Optional<Duration> minRuntime,
    List<QueueSpec> children) {

  static final QueueSpec UNLIMITED =
      new QueueSpec(
          "-",
          Resources.none(),
          Resources.none(),
          Resources.none(),
          OptionalInt.empty(),
          1,
          Set.of(),
          Optional.empty(),
          List.of());

  /** As stated, and for a parent's unlisted resources the sum of its children's. */
  public Resources effectiveGuarantee() {
    Resources sum =
        children.stream()
            .map(QueueSpec::effectiveGuarantee)
            .reduce(Resources.none(), Resources::plus);
    for (Resource resource : guaranteed.names()) {
      sum = sum.with(resource, guaranteed.get(resource));
    }
    return sum;
  }

  boolean limitsUsers() {
    return !maxPerUser.isEmpty() || maxGangsPerUser.isPresent();
  }
}
