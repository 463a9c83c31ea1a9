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
    return ((ImmutableGangQuery) this).copyWithStates(List.of(states));
  }

  public GangQuery withQueue(String queue) {
    return ((ImmutableGangQuery) this).copyWithQueue(queue);
  }

  public GangQuery withLimit(int limit) {
    return ((ImmutableGangQuery) this).copyWithLimit(limit);
  }

  @Value.Check
  void check() {
    checkArgument(limit() >= 0, "limit is %s; use zero or more", limit());
  }
}
