package dev.berth.core.model;

import java.time.Duration;
import java.util.Optional;
import org.immutables.value.Value;

/** What a plugin can see of the gang that a pod is in. Immutable. */
@Value.Immutable
public abstract class GangInfo {
  GangInfo() {}

  /** Returns a gang with no queue, tenant or run time, as for a plugin's test. */
  public static GangInfo of(String name, int priority) {
    return ImmutableGangInfo.builder().name(name).priority(priority).queue("").build();
  }

  public abstract String name();

  /** The priority that applies to all its pods. */
  public abstract int priority();

  /** The full name of the queue that it is in, whether or not it named one. Empty for none. */
  public abstract String queue();

  public abstract Optional<String> tenant();

  /** How long it is expected to run. */
  public abstract Optional<Duration> runtime();

  public abstract GangInfo withQueue(String queue);

  public abstract GangInfo withTenant(String tenant);

  public abstract GangInfo withRuntime(Duration runtime);
}
