package dev.berth.gang.internal.state;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * When jobs hold room.
 *
 * @param after how long a job waits first, or null if none ever holds
 * @param evictsOverruns whether a backfilled job is evicted once its stated run time is up
 */
public record HoldSetting(@Nullable Duration after, boolean evictsOverruns) {
  /** Chosen on job traces. A run time is an estimate to a user who never asked for holds. */
  public static final HoldSetting DEFAULT = new HoldSetting(Duration.ofHours(12), false);

  public static final HoldSetting NEVER = new HoldSetting(null, false);

  public static HoldSetting after(Duration wait) {
    return new HoldSetting(wait, true);
  }
}
