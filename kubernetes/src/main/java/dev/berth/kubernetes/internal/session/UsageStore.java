package dev.berth.kubernetes.internal.session;

import dev.berth.kubernetes.internal.api.StateMap;
import dev.berth.kubernetes.internal.report.Log;
import dev.berth.kubernetes.internal.sync.SessionState;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Carries the usage history from one leader session to the next. */
public final class UsageStore {
  private static final String KEY = "usage";

  private final @Nullable StateMap map;

  /** Without a map, the history lasts as long as this process. */
  private List<String> last = List.of();

  public UsageStore(@Nullable StateMap map) {
    this.map = map;
  }

  /** Call it before the session's first dispatch. */
  public void restore(SessionState state) {
    try {
      state.dispatcher().restoreUsageHistory(map == null ? last : map.read(KEY).lines().toList());
    } catch (IllegalArgumentException e) {
      Log.warn("the usage history starts afresh: " + e.getMessage());
    }
  }

  public void save(SessionState state) {
    last = state.dispatcher().usageHistory();
    if (map != null && state.isLeader()) {
      map.write(KEY, String.join("\n", last));
    }
  }
}
