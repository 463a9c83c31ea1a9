package dev.berth.gang;

import dev.berth.gang.model.Gang;
import dev.berth.gang.model.Member;
import java.time.Instant;
import java.util.List;

/**
 * The acts on a gang, as a {@link Dispatcher} offers them. None runs a finished member again. Each
 * takes effect at once, and is stored and carried out by the next {@link Dispatcher#settle}. Those
 * that take a name return false, and do nothing, if the gang is not known or has ended.
 */
public interface GangControl {
  /**
   * Adds a gang, and sees it through to its end: Berth requeues and retries its members as its
   * terms say, times out their starts, and stops what is left if it fails.
   *
   * @return false if a gang of this name is known, ended or not, so that it is safe to repeat
   * @throws IllegalArgumentException if a pod's name is in use in another gang, or the {@linkplain
   *     Dispatcher.Builder#order order} throws on this gang
   */
  boolean create(Gang gang);

  /**
   * Adds those members whose names a created gang has never had. Once it has started, they do not
   * raise an implied minimum. Also returns false if the gang is stopping.
   *
   * @throws IllegalArgumentException if a pod's name is in use in another gang, or the gang's queue
   *     or tenant cannot take a pod
   */
  boolean addMembers(String gang, List<Member> members);

  /**
   * Removes a member that has no node, as if it had never been added. A stated minimum stays. Also
   * returns false if the gang has no such member.
   */
  boolean removeMember(String gang, String pod);

  /**
   * Changes the priority of a gang, running or not.
   *
   * @throws IllegalArgumentException if the gang would be rejected with it
   */
  boolean setPriority(String gang, int priority);

  /**
   * Moves a gang to another queue, with its running pods.
   *
   * @throws IllegalArgumentException if the queue would reject it, or its pods would pass a maximum
   */
  boolean setQueue(String gang, String queue);

  /** Stops a gang's pods, and keeps it from starting until it is resumed. No limit counts this. */
  boolean suspend(String gang);

  /**
   * Lets a gang that is suspended or backing off start again. It has kept its place in its queue.
   */
  boolean resume(String gang);

  /** Stops a gang's pods, which hold their room until they are gone. Then it has ended. */
  boolean cancel(String gang);

  /**
   * Reports that a gang saved its work at this time, so that evicting it loses only what came
   * after.
   */
  boolean checkpointed(String gang, Instant time);
}
