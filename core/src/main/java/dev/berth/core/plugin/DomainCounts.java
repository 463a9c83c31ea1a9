package dev.berth.core.plugin;

/**
 * Numbers of pods by the value of one node label. In a live view they are kept up to date, so each
 * call takes constant time. What uses them {@linkplain Reads#ANYTHING reads anything}. Berth
 * implements this interface.
 */
public interface DomainCounts {
  /** Returns the number in this node's domain; zero if it lacks the label. */
  int at(NodeView node);

  /** The number over all domains. */
  int total();

  /** The number of eligible domains, empty ones included. */
  int domains();

  /** The number in the emptiest eligible domain; zero if there is none. */
  int min();

  /** The number in the fullest domain. */
  int max();
}
