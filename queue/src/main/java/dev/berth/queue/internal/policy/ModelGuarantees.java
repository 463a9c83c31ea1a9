package dev.berth.queue.internal.policy;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterables;
import com.google.common.math.LongMath;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import dev.berth.gang.internal.policy.JobView;
import dev.berth.gang.internal.policy.QuotaPolicy;
import dev.berth.queue.internal.tree.Cards;
import dev.berth.queue.internal.tree.Guarantee;
import dev.berth.queue.internal.tree.QueueNode;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Judges guarantees by card model for a gang whose cards, and so their models, are yet to be
 * chosen.
 */
final class ModelGuarantees {
  private ModelGuarantees() {}

  /** Returns what is wanted, with its cards on the models that suit the nearest guarantee best. */
  static Resources atBest(QueueNode leaf, JobView job, Resources wanted) {
    if (!leaf.guaranteesModels() || !Cards.areUnplaced(wanted)) {
      return wanted;
    }
    List<Resource> models = Cards.modelsOf(job);
    Resources nearest = null;
    for (int depth = leaf.path().size() - 1; depth >= 0; depth--) {
      if (leaf.path().get(depth).listsModels()) {
        Resources split = split(leaf, depth, models, wanted);
        if (borrowed(leaf, depth, split) == null) {
          return split;
        }
        nearest = nearest == null ? split : nearest;
      }
    }
    return requireNonNull(nearest);
  }

  /**
   * Fills each model's guarantee. The rest goes to a model that only {@code gpu} covers, or else to
   * the first.
   */
  private static Resources split(
      QueueNode leaf, int depth, List<Resource> models, Resources wanted) {
    Guarantee level = leaf.path().get(depth);
    Resources split = wanted;
    long left = wanted.get(Resource.GPU);
    for (Resource model : Iterables.filter(models, level.amounts()::has)) {
      long part = Math.min(left, Math.max(0, -Reclaim.overshoot(leaf, depth, model, 0)));
      split = part == 0 ? split : split.with(model, part);
      left -= part;
    }
    if (left == 0 || models.isEmpty()) {
      return split;
    }
    Resource rest =
        Stream.of(
                models.stream().filter(model -> Resource.GPU.equals(level.nameFor(model))),
                models.stream().filter(level.amounts()::has))
            .flatMap(choices -> choices)
            .findFirst()
            .orElse(models.get(0));
    return split.with(rest, split.get(rest) + left);
  }

  /**
   * No gang of a leaf that needs more thousandths of cards, on these models, is within a guarantee
   * on its path. Each model may be covered at a level of its own.
   */
  static long mostUnused(QueueNode leaf, List<Resource> models) {
    long byModel = 0;
    for (Resource model : models) {
      long most = 0;
      for (Guarantee level : leaf.path()) {
        most = Math.max(most, level.unused(model));
      }
      byModel = LongMath.saturatedAdd(byModel, most);
    }
    long most = leaf.guaranteesModels() ? byModel : Long.MIN_VALUE;
    for (Guarantee level : leaf.path()) {
      most = Math.max(most, level.unused(Resource.GPU));
    }
    return most;
  }

  /** Returns a model in which these cards would not be within a guarantee, or null. */
  static @Nullable Resource borrowed(QueueNode leaf, int depth, Resources cost) {
    Guarantee level = leaf.path().get(depth);
    for (Resource model : Cards.modelsIn(cost)) {
      Resource name = level.nameFor(model);
      if (name == null || Reclaim.overshoot(leaf, depth, name, cost.get(name)) > 0) {
        return model;
      }
    }
    return null;
  }

  /** See {@link QuotaPolicy#modelGuarantees}. */
  static List<QuotaPolicy.ModelGuarantee> withRoom(QueueNode leaf, JobView job, Resources wanted) {
    List<QuotaPolicy.ModelGuarantee> found = new ArrayList<>(1);
    for (int depth = leaf.path().size() - 1;
        depth >= 0 && leaf.guaranteesModels() && Cards.areUnplaced(wanted);
        depth--) {
      int at = depth;
      Guarantee level = leaf.path().get(depth);
      if (level.listsModels()
          && borrowed(leaf, depth, split(leaf, depth, Cards.modelsOf(job), wanted)) == null) {
        found.add(
            more -> {
              Resource model = borrowed(leaf, at, more);
              return model == null
                  ? null
                  : Reclaim.overGuarantee(level, model, more.get(model), level.unused(model));
            });
      }
    }
    return found;
  }
}
