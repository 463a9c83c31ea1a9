package dev.berth.gang.internal.job;

import com.google.common.collect.Maps;
import dev.berth.core.model.Pod;
import dev.berth.gang.model.Member;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Equal for members that are interchangeable. It is the whole member less its name and rank, so a
 * new attribute of {@code Pod} or {@code Member} counts by itself.
 */
public record TaskSignature(int hash, Member nameless, Set<String> avoided) {
  static TaskSignature of(Member member, Set<String> avoided) {
    Member unranked = member.rank().isPresent() ? member.withRank(0) : member;
    Member nameless = unranked.withPod(member.pod().withName("-"));
    return new TaskSignature(31 * nameless.hashCode() + avoided.hashCode(), nameless, avoided);
  }

  /** Returns the signature of a member that has only some of this one's labels. */
  public TaskSignature keepingLabels(Predicate<String> keys) {
    Pod pod = nameless.pod();
    return pod.labels().isEmpty()
        ? this
        : of(nameless.withPod(pod.withLabels(Maps.filterKeys(pod.labels(), keys::test))), avoided);
  }

  @Override
  public int hashCode() {
    return hash;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof TaskSignature that
        && hash == that.hash
        && nameless.equals(that.nameless)
        && avoided.equals(that.avoided);
  }
}
