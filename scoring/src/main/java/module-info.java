/** The stock scores and the default profile. Start at {@link dev.berth.scoring.Scores}. */
module dev.berth.scoring {
  requires transitive dev.berth.core;

  exports dev.berth.scoring;
}
