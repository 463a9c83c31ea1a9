package dev.berth.core.plugin;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;

import java.util.List;
import org.immutables.value.Value;

/**
 * The plugins and search settings of a scheduler. Immutable, but plugins that learn are not: give
 * each scheduler its own.
 */
@Value.Immutable
public abstract class Profile {
  /** The most that the weights of a profile may add up to. */
  public static final int MAX_TOTAL_WEIGHT = 100_000;

  Profile() {}

  /**
   * Returns the standard filters and no scores, so that the first node that fits wins, whatever the
   * pod prefers.
   */
  public static Profile empty() {
    return ImmutableProfile.builder()
        .gpuChooser(GpuChooser.tightest())
        .searchMode(SearchMode.TUNED)
        .indexMemory(256L << 20)
        .build();
  }

  /**
   * Returns the standard filters and the scores for stated preferences: {@code taintToleration}
   * with weight 30,000, and {@code nodeAffinity}, {@code podAffinity} and {@code topologySpread}
   * with 20,000 each, which leaves 10,000 for others. They stand aside for a pod that no preference
   * concerns, so it gets the first node that fits. Schedulers can share this profile.
   */
  public static Profile standard() {
    return empty()
        .plus(new TaintScore(), 30_000)
        .plus(new NodeAffinityScore(), 20_000)
        .plus(new PodAffinityScore(), 20_000)
        .plus(new SpreadScore(), 20_000);
  }

  /** The filters that follow the standard ones. */
  public abstract List<Filter> filters();

  /** The scores, whose weighted sum decides. */
  public abstract List<WeightedScore> scores();

  /** Picks cards where no {@link GpuScore} does. */
  public abstract GpuChooser gpuChooser();

  /** {@link SearchMode#TUNED} by default. */
  public abstract SearchMode searchMode();

  /**
   * The most bytes that the search's indexes take; 256 MiB by default. The index that all shapes
   * share takes up to 160 bytes a node, and one for a single shape 9. Shapes that find no room are
   * scanned, with the same result.
   */
  public abstract long indexMemory();

  public abstract Profile withGpuChooser(GpuChooser gpuChooser);

  public abstract Profile withSearchMode(SearchMode searchMode);

  public abstract Profile withIndexMemory(long bytes);

  /** Returns a copy with one more filter. */
  public final Profile plus(Filter filter) {
    requireNonNull(filter, "filter");
    return ImmutableProfile.builder().from(this).addFilters(filter).build();
  }

  /** Returns a copy with one more score, of weight 1 or more. */
  public final Profile plus(Score score, int weight) {
    requireNonNull(score, "score");
    checkArgument(weight >= 1, "score \"%s\": weight is %s; use 1 or more", score.name(), weight);
    return ImmutableProfile.builder()
        .from(this)
        .addScores(new WeightedScore(score, weight))
        .build();
  }

  @Value.Check
  void check() {
    long total = scores().stream().mapToLong(WeightedScore::weight).sum();
    checkArgument(
        total <= MAX_TOTAL_WEIGHT,
        "the scores' weights add up to %s; scale them down to at most %s",
        total,
        MAX_TOTAL_WEIGHT);
    checkArgument(indexMemory() >= 0, "indexMemory is %s; use zero or more", indexMemory());
  }
}
