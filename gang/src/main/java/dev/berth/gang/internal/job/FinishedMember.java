package dev.berth.gang.internal.job;

import dev.berth.core.model.Pod;
import dev.berth.gang.model.Attempt;
import dev.berth.gang.model.Member;
import dev.berth.gang.model.MemberStatus;
import java.util.Optional;

/**
 * A member of a created job that will not run again.
 *
 * @param index its place in the order in which members were added
 */
public record FinishedMember(Member member, long index, MemberStatus.State state, int attempts)
    implements MemberStatus {
  @Override
  public Pod pod() {
    return member.pod();
  }

  @Override
  public Optional<Attempt> attempt() {
    return Optional.empty();
  }
}
