package dev.berth.gang.model;

import static com.google.common.base.Preconditions.checkArgument;

import dev.berth.core.internal.text.Arguments;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.immutables.value.Value;

/** Which gangs to list. Immutable. */
@Value.Immutable
public abstract class GangQuery {
  GangQuery() {}

  public static GangQuery all() {
    return ImmutableGangQuery.builder().limit(Integer.MAX_VALUE).build();
  }

  /** Empty selects every state. */
  public abstract Set<GangStatus.State> states();

  /** A queue's full name. It selects the queues below it too. */
  public abstract Optional<String> queue();

  /** The most gangs to list. */
  public abstract int limit();

  public GangQuery withStates(GangStatus.State... states) {
    Arguments.requireNoNulls(states, "states");
    return ImmutableGangQuery.builder().from(this).states(List.of(states)).build();
  }

  public abstract GangQuery withQueue(String queue);

  public abstract GangQuery withLimit(int limit);

  @Value.Check
  void check() {
    checkArgument(limit() >= 0, "limit is %s; use zero or more", limit());
  }
}
