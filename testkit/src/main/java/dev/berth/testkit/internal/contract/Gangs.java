package dev.berth.testkit.internal.contract;

import dev.berth.core.model.GangInfo;
import dev.berth.core.model.Pod;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Random;

/** The gangs of a contract's pods. A pod's builder and {@code equals} both leave its gang out. */
final class Gangs {
  private static final List<GangInfo> SAMPLES =
      List.of(
          GangInfo.of("sweep", 0),
          GangInfo.of("train", 1000)
              .withQueue("research.vision")
              .withTenant("research")
              .withRuntime(Duration.ofDays(7)),
          GangInfo.of("test", -1)
              .withQueue("batch")
              .withTenant("product")
              .withRuntime(Duration.ofSeconds(30)));

  private Gangs() {}

  static Optional<GangInfo> sometimes(Random random) {
    return random.nextInt(3) == 0
        ? Optional.of(SAMPLES.get(random.nextInt(SAMPLES.size())))
        : Optional.empty();
  }

  /** Puts a pod that has just been built in the gang, if there is one. */
  static Pod joined(Pod pod, Optional<GangInfo> gang) {
    return gang.map(pod::withGang).orElse(pod);
  }

  /**
   * Returns the pod in no gang, in each of the samples and the donors' gangs, and in its own with
   * one field from those, which finds a key that has only some of the fields.
   */
  static List<Pod> variants(Pod pod, List<Pod> donors) {
    List<GangInfo> others = new ArrayList<>(SAMPLES);
    donors.forEach(donor -> donor.gang().ifPresent(others::add));
    List<GangInfo> gangs = new ArrayList<>();
    for (GangInfo other : others) {
      pod.gang().ifPresent(own -> gangs.addAll(mixes(own, other)));
      gangs.add(other);
    }
    List<Pod> variants = new ArrayList<>();
    gangs.stream().distinct().forEach(gang -> variants.add(pod.withGang(gang)));
    variants.add(pod.toBuilder().build());
    variants.removeIf(variant -> variant.gang().equals(pod.gang()));
    return variants;
  }

  private static List<GangInfo> mixes(GangInfo own, GangInfo other) {
    return List.of(
        mix(other, own, own, own, own),
        mix(own, other, own, own, own),
        mix(own, own, other, own, own),
        mix(own, own, own, other, own),
        mix(own, own, own, own, other));
  }

  /** Takes each field from the gang of that name. */
  private static GangInfo mix(
      GangInfo name, GangInfo priority, GangInfo queue, GangInfo tenant, GangInfo runtime) {
    GangInfo gang = GangInfo.of(name.name(), priority.priority()).withQueue(queue.queue());
    gang = tenant.tenant().map(gang::withTenant).orElse(gang);
    return runtime.runtime().map(gang::withRuntime).orElse(gang);
  }

  static String describe(GangInfo gang) {
    return "gang "
        + gang.name()
        + " of priority "
        + gang.priority()
        + (gang.queue().isEmpty() ? "" : " in queue " + gang.queue())
        + gang.tenant().map(tenant -> " for tenant " + tenant).orElse("")
        + gang.runtime().map(time -> " running " + time).orElse("");
  }
}
